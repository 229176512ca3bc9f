//! A value that is given to a model from outside its text.

use superstep_core::SetBy;

/// `NAME=EXPR`, as yet unchecked.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub set_by: SetBy,
    pub text: String,
}

impl Setting {
    pub fn new(set_by: SetBy, text: impl Into<String>) -> Setting {
        Setting { set_by, text: text.into() }
    }

    /// What stands left of the `=`.
    pub fn name(&self) -> &str {
        self.text.split('=').next().unwrap_or_default().trim()
    }
}
