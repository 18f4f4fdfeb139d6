//! Why a command failed.

use crate::load::reason;
use std::path::Path;
use std::{fmt, io};

#[derive(Debug)]
pub enum Error {
    /// The program has errors, which the console has shown.
    Reported,
    /// A fault that has no place in the source.
    Message(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: "cannot `verb` `path`: the system's reason".
    pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |error| Self::Message(format!("cannot {verb} `{}`: {}", path.display(), reason(&error)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reported => formatter.write_str("the program has errors"),
            Self::Message(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
