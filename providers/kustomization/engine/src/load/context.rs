//! What the steps of a build share.

use std::cell::RefCell;

use crate::base::files::Files;
use crate::base::limits::Budget;
use crate::base::options::Options;
use crate::external::Remotes;
use crate::load::cache::Cache;
use crate::resource::schema::Schemas;

/// Where content comes from. Every build of one engine shares it.
pub(crate) struct Sources {
    pub files: Box<dyn Files>,
    pub remotes: Remotes,
    pub cache: Option<Cache>,
}

/// The state of one build. kustomize keeps the schemas in a global.
pub(crate) struct Build<'a> {
    pub sources: &'a Sources,
    pub options: &'a Options,
    pub schemas: Schemas,
    pub budget: Budget,
    pub warnings: RefCell<Vec<String>>,
}

impl Build<'_> {
    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}
