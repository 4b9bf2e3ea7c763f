//! What a build gives.

use interlock_goyaml::MAX_OUTPUT;

use crate::base::error::{Result, fail};
use crate::resource::object::Object;

/// The result of a build.
#[derive(Debug)]
pub struct Built {
    /// The objects, in the order of the output.
    pub objects: Vec<Object>,
    /// Deprecated fields and unused vars.
    pub warnings: Vec<String>,
    /// A generous guess at the length of the output.
    pub(crate) size_hint: usize,
}

impl Built {
    /// What `kustomize build` prints.
    pub fn yaml(&self) -> Result<String> {
        // Growing would copy the text, while memory that is never written costs nothing.
        let mut text = String::with_capacity(self.size_hint.min(MAX_OUTPUT / 8));
        for (index, object) in self.objects.iter().enumerate() {
            if index > 0 {
                text.push_str("---\n");
            }
            object.write_yaml(&mut text)?;
        }
        Ok(text)
    }

    /// Each object as compact JSON with sorted keys. Together they have the limit that YAML has.
    pub fn json(&self) -> Result<Vec<String>> {
        let mut texts = Vec::with_capacity(self.objects.len());
        let mut total = 0;
        for object in &self.objects {
            let mut text = String::new();
            object.write_json(&mut text)?;
            total += text.len();
            if total > MAX_OUTPUT {
                fail!("the output is larger than {} MiB; split the build", MAX_OUTPUT >> 20);
            }
            texts.push(text);
        }
        Ok(texts)
    }
}
