//! Where every sort of schema says what it finds.

use std::fmt::Display;

use liveconf_core::Inspection;

pub(crate) struct Report<'a, 'b> {
    pub inspection: &'a mut Inspection<'b>,
    pub strict: bool,
}

impl Report<'_, '_> {
    pub fn invalid(&mut self, field: impl Display, cause: impl Display) {
        self.inspection.refuse(&field.to_string(), cause);
    }

    pub fn unknown(&mut self, field: impl Display) {
        self.doubtful(field, "unknown field");
    }

    /// A warning, or a refusal if strict.
    pub fn doubtful(&mut self, field: impl Display, cause: impl Display) {
        if self.strict {
            self.invalid(field, cause);
        } else {
            self.inspection.warn(&field.to_string(), cause);
        }
    }
}
