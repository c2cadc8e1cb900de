//! Flags that bashkit's builtins take and then do not follow as bash does.

const UNFOLLOWED: [(&str, char); 5] = [("enable", 'n'), ("exec", 'c'), ("hash", 'p'), ("popd", 'n'), ("pushd", 'n')];

/// Ends the call if the builtin has one.
pub(crate) fn refuse_unfollowed(builtin: &str, args: &[String]) {
    let Some((_, flag)) = UNFOLLOWED.iter().find(|(name, _)| *name == builtin) else { return };
    if args.iter().take_while(|word| word.starts_with('-')).any(|flags| flags.contains(*flag)) {
        system::differs(&format!("the shell has no `{builtin} -{flag}`"));
    }
}
