use clap::{ArgAction, Parser};

/// Any other flag is an error.
#[derive(Parser)]
#[command(
    name = "curl",
    version = "8.0.0 (skillcell)",
    about = "Transfer data from or to a URL",
    args_override_self = true
)]
pub struct Flags {
    #[arg(required_unless_present = "url")]
    pub addresses: Vec<String>,
    #[arg(long)]
    pub url: Vec<String>,

    #[arg(short = 'X', long)]
    pub request: Option<String>,
    #[arg(short = 'I', long)]
    pub head: bool,
    #[arg(short = 'G', long)]
    pub get: bool,
    #[arg(short = 'H', long)]
    pub header: Vec<String>,
    #[arg(short = 'A', long)]
    pub user_agent: Option<String>,
    #[arg(short = 'e', long)]
    pub referer: Option<String>,
    #[arg(short = 'b', long)]
    pub cookie: Option<String>,
    #[arg(short, long)]
    pub range: Option<String>,
    #[arg(short, long)]
    pub user: Option<String>,
    #[arg(long)]
    pub oauth2_bearer: Option<String>,

    #[command(flatten)]
    pub data: crate::curl::body::Data,
    #[arg(short = 'F', long)]
    pub form: Vec<String>,
    #[arg(short = 'T', long)]
    pub upload_file: Option<String>,

    #[arg(short = 'L', long)]
    pub location: bool,
    #[arg(long, default_value_t = 50)]
    pub max_redirs: usize,
    #[arg(short, long)]
    pub max_time: Option<f64>,
    #[arg(long, default_value_t = 0)]
    pub retry: u32,
    #[arg(long)]
    pub retry_delay: Option<f64>,
    #[arg(long)]
    pub retry_all_errors: bool,
    #[arg(long)]
    pub retry_connrefused: bool,
    #[arg(short, long)]
    pub fail: bool,
    #[arg(long)]
    pub fail_with_body: bool,

    #[arg(short, long, allow_hyphen_values = true)]
    pub output: Vec<String>,
    #[arg(short = 'O', long, action = ArgAction::Count)]
    pub remote_name: u8,
    #[arg(long)]
    pub compressed: bool,
    #[arg(long)]
    pub create_dirs: bool,
    #[arg(short, long, alias = "show-headers")]
    pub include: bool,
    #[arg(short = 'D', long, allow_hyphen_values = true)]
    pub dump_header: Option<String>,
    #[arg(short, long, allow_hyphen_values = true)]
    pub write_out: Option<String>,
    #[arg(short, long)]
    pub silent: bool,
    #[arg(short = 'S', long)]
    pub show_error: bool,
    #[arg(short, long)]
    pub verbose: bool,
    #[arg(short, long)]
    pub globoff: bool,

    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// What is printed and saved is the same with these as without.
#[derive(clap::Args)]
struct WithoutEffect {
    #[arg(long)]
    connect_timeout: Option<f64>,
    #[arg(long = "http1.1")]
    http1_1: bool,
    #[arg(short = 'N', long)]
    no_buffer: bool,
    #[arg(long)]
    no_progress_meter: bool,
    #[arg(long)]
    noproxy: Option<String>,
    #[arg(short = '#', long)]
    progress_bar: bool,
    #[arg(long = "tlsv1.2")]
    tls1_2: bool,
}
