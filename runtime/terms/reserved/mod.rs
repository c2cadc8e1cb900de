//! Names that get less than the folder around them. They are a best effort, in any letter case.

mod git;
mod lists;
mod names;

pub(crate) use git::is_repository;
pub(crate) use names::{Reserved, fold, holds_credentials, of_name, of_path, sealed_folder_above};
