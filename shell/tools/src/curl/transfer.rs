//! Fetching one address: redirects, further tries, and where the answer goes.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use crate::curl::{
    exchange::{self, Answer, Request},
    failure::{CANNOT_WRITE, Failure, HTTP_ERROR, TIMED_OUT, TOO_MANY_REDIRECTS},
    flags::Flags,
    report,
};

const PASSING_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];

pub struct Transfer {
    pub request: Request,
    /// The redirects' and then the last.
    pub answers: Vec<Answer>,
    pub started: Instant,
}

/// `index` is the address's place among all that are given, which chooses its `-o`.
pub fn fetch(flags: &Flags, address: &str, index: usize) -> Result<(), Failure> {
    let first = Request::first(flags, address)?;
    let mut tries = 0;
    loop {
        let mut transfer = Transfer { request: first.clone(), answers: Vec::new(), started: Instant::now() };
        let fetched = transfer.follow(flags);
        if tries < flags.retry && transfer.is_worth_another_try(flags, &fetched) {
            let delay = flags.retry_delay.filter(|delay| *delay > 0.0).unwrap_or(2f64.powi(tries as i32));
            std::thread::sleep(Duration::from_secs_f64(delay));
            tries += 1;
            continue;
        }
        let saved = fetched.and_then(|()| transfer.save(flags, destination(flags, &first, index)));
        if let Some(format) = &flags.write_out {
            write("-", report::written_out(format, &transfer)?.as_bytes())?;
        }
        return saved;
    }
}

impl Transfer {
    pub fn status(&self) -> u16 {
        self.answers.last().map_or(0, |answer| answer.status)
    }

    fn follow(&mut self, flags: &Flags) -> Result<(), Failure> {
        let limit = flags.max_time.filter(|time| *time > 0.0).map(Duration::from_secs_f64);
        loop {
            let mut answer =
                exchange::send(&self.request, limit.map(|limit| limit.saturating_sub(self.started.elapsed())))?;
            if flags.compressed {
                answer.unpack()?;
            }
            if flags.verbose {
                eprint!("{}", report::in_detail(&self.request, &answer));
            }
            let is_followed = flags.location && (300..400).contains(&answer.status);
            let location = answer.header("location").filter(|_| is_followed).map(String::from);
            self.answers.push(answer);
            let Some(location) = location else { return Ok(()) };
            if self.answers.len() > flags.max_redirs {
                let message = format!("Maximum ({}) redirects followed", flags.max_redirs);
                return Err(Failure::new(TOO_MANY_REDIRECTS, message));
            }
            self.request.redirect(flags, self.status(), &location)?;
        }
    }

    fn is_worth_another_try(&self, flags: &Flags, fetched: &Result<(), Failure>) -> bool {
        match fetched {
            Ok(()) if flags.retry_all_errors && flags.fail => self.status() >= 400,
            Ok(()) => PASSING_STATUSES.contains(&self.status()),
            Err(failure) if failure.is_connection_refused() && flags.retry_connrefused => true,
            Err(failure) => failure.code == TIMED_OUT || flags.retry_all_errors,
        }
    }

    fn save(&self, flags: &Flags, destination: &str) -> Result<(), Failure> {
        let heads: String = self.answers.iter().map(report::head).collect();
        if let Some(file) = &flags.dump_header {
            write(file, heads.as_bytes())?;
        }
        let has_failed = self.status() >= 400 && (flags.fail || flags.fail_with_body);
        let has_body = !has_failed || flags.fail_with_body;
        let has_heads = flags.include || flags.head;
        if has_heads || has_body {
            if let Some(folder) = Path::new(destination).parent().filter(|_| flags.create_dirs) {
                fs::create_dir_all(folder).map_err(cannot_write)?;
            }
            let body = self.answers.last().filter(|_| has_body).map(|answer| &*answer.body).unwrap_or_default();
            write(destination, &[if has_heads { heads.as_bytes() } else { b"" }, body].concat())?;
        }
        if has_failed {
            return Err(Failure::new(HTTP_ERROR, format!("The requested URL returned error: {}", self.status())));
        }
        Ok(())
    }
}

fn destination<'a>(flags: &'a Flags, request: &'a Request, index: usize) -> &'a str {
    match flags.output.get(index) {
        Some(file) => file,
        None if index < flags.output.len() + usize::from(flags.remote_name) => {
            request.address.path().rsplit('/').next().unwrap_or_default()
        }
        None => "-",
    }
}

fn write(file: &str, bytes: &[u8]) -> Result<(), Failure> {
    let written = match file {
        "-" => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        _ => fs::write(file, bytes),
    };
    written.map_err(cannot_write)
}

fn cannot_write(error: io::Error) -> Failure {
    Failure::new(CANNOT_WRITE, format!("Failure writing output to destination: {}", system::describe(&error)))
}
