//! bashkit's utilities pass over some flags that they do not know. Here each gets only those that it follows.

/// The flags that stand alone, and those that take a value, which may be attached.
fn known(program: &str) -> Option<(&'static str, &'static str)> {
    Some(match program {
        "column" => ("-t", "-o -s"),
        "envsubst" | "hostname" | "rev" | "which" | "whoami" => ("", ""),
        "gunzip" | "gzip" => ("-c -d -f -k", ""),
        "hexdump" => ("-C", "-n -s"),
        "id" => ("-g -n -u", ""),
        "nproc" => ("--all", ""),
        "shasum" => ("-c", "-a"),
        "uname" => ("-m -s", ""),
        "uuidgen" => ("-r", ""),
        "xxd" => ("-p -r", "-c -g -l -s"),
        _ => return None,
    })
}

pub fn first_unknown(program: &str, arguments: &[String]) -> Option<String> {
    let (plain, with_value) = known(program)?;
    let is_in = |list: &str, flag: &str| list.split(' ').any(|known| known == flag);
    let mut words = arguments.iter().take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix('-').filter(|_| !is_in(plain, word)) else { continue };
        for (at, letter) in letters.char_indices() {
            let flag = format!("-{letter}");
            if is_in(with_value, &flag) {
                if at + 1 == letters.len() {
                    words.next();
                }
                break;
            }
            if !is_in(plain, &flag) {
                return Some(word.clone());
            }
        }
    }
    None
}
