//! Fields that an older service lacks. Most ignore such a field without a word.

use super::means_the_same;
use crate::{Model, Path, Step, Type, Value};

/// A field with `#[tf(since = "...")]` that is set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Versioned {
    /// The names that lead to it, joined by dots.
    pub name: String,
    /// Where it is, or the set that holds it.
    pub path: Path,
    /// The first version of the service that has it.
    pub since: &'static str,
}

/// The fields of `model` that need some version of the service.
pub fn versioned<M: Model>(model: &M) -> Vec<Versioned> {
    let mut search = Search::default();
    search.value(&crate::type_of::<M>(), &model.to_object());
    search.found
}

#[derive(Default)]
struct Search {
    names: Vec<&'static str>,
    steps: Vec<Step>,
    /// How many steps lead to the outermost set on the way, inside which no path can point.
    set_at: Option<usize>,
    found: Vec<Versioned>,
}

impl Search {
    fn value(&mut self, ty: &Type, value: &Value) {
        match (ty, value) {
            (Type::Object(schema), Value::Map(_)) => {
                for field in &schema.fields {
                    let member = value.get(field.name);
                    self.names.push(field.name);
                    self.steps.push(Step::Attribute(field.name));
                    if let Some(since) = field.api.since
                        && *member != field.absent()
                        && !means_the_same(field, member, &Value::Null)
                    {
                        self.note(since);
                    }
                    self.value(&field.ty, member);
                    self.steps.pop();
                    self.names.pop();
                }
            }
            (Type::List(element) | Type::Set(element), Value::List(elements)) => {
                let outer = self.set_at;
                if matches!(ty, Type::Set(_)) {
                    self.set_at.get_or_insert(self.steps.len());
                }
                for (index, it) in elements.iter().enumerate() {
                    self.within(Step::Index(index), element, it);
                }
                self.set_at = outer;
            }
            (Type::Map(element), Value::Map(entries)) => {
                for (key, it) in entries {
                    self.within(Step::Key(key.clone()), element, it);
                }
            }
            _ => {}
        }
    }

    fn within(&mut self, step: Step, ty: &Type, value: &Value) {
        self.steps.push(step);
        self.value(ty, value);
        self.steps.pop();
    }

    fn note(&mut self, since: &'static str) {
        let length = self.set_at.unwrap_or(self.steps.len());
        let path = self.steps.iter().take(length).cloned().collect();
        self.found.push(Versioned { name: self.names.join("."), path, since });
    }
}
