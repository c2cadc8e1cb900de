//! The programs from uutils, with what they do only on Unix.

use std::{ffi::OsString, io::SeekFrom, vec::IntoIter};

use system::Descriptors;

type Main = fn(IntoIter<OsString>) -> i32;

pub fn run(words: &[&str]) -> i32 {
    match words {
        ["egrep", rest @ ..] => run(&[&["grep", "-E"], rest].concat()),
        ["fgrep", rest @ ..] => run(&[&["grep", "-F"], rest].concat()),
        ["head", rest @ ..] if !rest.iter().any(|word| counts_from_the_end(word)) => leaving_the_rest(|| start(words)),
        ["mktemp", ..] => {
            system::umask(Some(0o077));
            start(words)
        }
        ["date" | "du" | "ls" | "stat" | "touch", ..] if std::env::var_os("TZ").is_none() => {
            // SAFETY: a cell has one thread.
            unsafe { std::env::set_var("TZ", ":/etc/localtime") };
            start(words)
        }
        _ => start(words),
    }
}

fn start(words: &[&str]) -> i32 {
    // Those from outside coreutils have no file of messages, and do without.
    let _ = uucore::locale::setup_localization(words[0]);
    main_of(words[0])(words.iter().map(OsString::from).collect::<Vec<_>>().into_iter())
}

/// As in `-n -2` or `--lines=-2`, though `-2` by itself is the first two lines.
fn counts_from_the_end(word: &str) -> bool {
    word.rsplit_once('-').is_some_and(|(_, count)| count.parse::<u64>().is_ok()) && !is_first_argument(word)
}

fn is_first_argument(word: &str) -> bool {
    word.parse::<i64>().is_ok() && std::env::args().nth(1).as_deref() == Some(word)
}

/// `head` reads a file in blocks, and then goes back so that the next program gets all that it did not print.
fn leaving_the_rest(head: impl FnOnce() -> i32) -> i32 {
    let descriptors = Descriptors::inherited();
    let move_input = |to| descriptors.get(0).and_then(|input| input.seek(to));
    let Ok(start) = move_input(SeekFrom::Current(0)) else { return head() };
    let code = head();
    if move_input(SeekFrom::Current(0)).is_ok_and(|end| end > start + system::printed()) {
        let _ = move_input(SeekFrom::Start(start + system::printed()));
    }
    code
}

fn main_of(name: &str) -> Main {
    match name {
        "b2sum" => uu_b2sum::uumain,
        "base32" => uu_base32::uumain,
        "base64" => uu_base64::uumain,
        "basename" => uu_basename::uumain,
        "basenc" => uu_basenc::uumain,
        "cat" => uu_cat::uumain,
        "chmod" => uu_chmod::uumain,
        "cksum" => uu_cksum::uumain,
        "comm" => uu_comm::uumain,
        "cp" => uu_cp::uumain,
        "csplit" => uu_csplit::uumain,
        "cut" => uu_cut::uumain,
        "date" => uu_date::uumain,
        "dirname" => uu_dirname::uumain,
        "du" => uu_du::uumain,
        "env" => uu_env::uumain,
        "expand" => uu_expand::uumain,
        "expr" => uu_expr::uumain,
        "factor" => uu_factor::uumain,
        "fold" => uu_fold::uumain,
        "grep" => uu_grep::uumain,
        "head" => uu_head::uumain,
        "join" => uu_join::uumain,
        "ln" => uu_ln::uumain,
        "ls" => uu_ls::uumain,
        "md5sum" => uu_md5sum::uumain,
        "mkdir" => uu_mkdir::uumain,
        "mktemp" => uu_mktemp::uumain,
        "mv" => uu_mv::uumain,
        "nl" => uu_nl::uumain,
        "numfmt" => uu_numfmt::uumain,
        "od" => uu_od::uumain,
        "paste" => uu_paste::uumain,
        "printenv" => uu_printenv::uumain,
        "readlink" => uu_readlink::uumain,
        "realpath" => uu_realpath::uumain,
        "rm" => uu_rm::uumain,
        "rmdir" => uu_rmdir::uumain,
        "seq" => uu_seq::uumain,
        "sha1sum" => uu_sha1sum::uumain,
        "sha224sum" => uu_sha224sum::uumain,
        "sha256sum" => uu_sha256sum::uumain,
        "sha384sum" => uu_sha384sum::uumain,
        "sha512sum" => uu_sha512sum::uumain,
        "shuf" => uu_shuf::uumain,
        "sleep" => uu_sleep::uumain,
        "sort" => uu_sort::uumain,
        "split" => uu_split::uumain,
        "stat" => uu_stat::uumain,
        "tac" => uu_tac::uumain,
        "tail" => uu_tail::uumain,
        "tee" => uu_tee::uumain,
        "touch" => uu_touch::uumain,
        "tr" => uu_tr::uumain,
        "truncate" => uu_truncate::uumain,
        "tsort" => uu_tsort::uumain,
        "unexpand" => uu_unexpand::uumain,
        "uniq" => uu_uniq::uumain,
        "unlink" => uu_unlink::uumain,
        "wc" => uu_wc::uumain,
        "yes" => uu_yes::uumain,
        "sed" => sed::sed::uumain,
        _ => system::differs(&format!("the host knows of a program `{name}` that this component lacks")),
    }
}
