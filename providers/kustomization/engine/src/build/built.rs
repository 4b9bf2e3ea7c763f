//! What a build gives.

use crate::base::error::Result;
use crate::resource::object::Object;

/// The result of a build.
#[derive(Debug)]
pub struct Built {
    /// The objects, in the order of the output.
    pub objects: Vec<Object>,
    /// Deprecated fields and unused vars.
    pub warnings: Vec<String>,
}

impl Built {
    /// What `kustomize build` prints.
    pub fn yaml(&self) -> Result<String> {
        let mut text = String::new();
        for (index, object) in self.objects.iter().enumerate() {
            if index > 0 {
                text.push_str("---\n");
            }
            object.write_yaml(&mut text)?;
        }
        Ok(text)
    }
}
