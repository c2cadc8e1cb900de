/// How far a set-up has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SetupStep<'a> {
    /// A new stage, in words.
    Began(&'a str),
    Downloaded {
        file: &'a str,
        bytes: usize,
    },
}

pub(crate) type Report<'a> = &'a (dyn Fn(SetupStep<'_>) + Sync);
