//! Runs every field's checks on a configuration, and collects all that fail.

use crate::{Error, Field, Path, Result, Step, Type, Value, Warning};

/// What validation found.
#[derive(Default)]
pub struct Diagnostics {
    /// Values that must change.
    pub errors: Vec<Error>,
    /// Uses of deprecated fields.
    pub warnings: Vec<Warning>,
}

/// Checks `config`. Unknown values pass: the CLI validates again once it knows them.
pub fn validate(ty: &Type, config: &Value) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    if let Some(instead) = ty.nested().and_then(|schema| schema.deprecated) {
        diagnostics.warnings.push(Warning::new("This type is deprecated").hint(instead));
    }
    diagnostics.value(ty, config, &Place { name: Path::root(), set: None });
    diagnostics
}

#[derive(Clone)]
struct Place {
    name: Path,
    /// The outermost set around this place. The protocol cannot point inside one.
    set: Option<Path>,
}

impl Place {
    fn join(&self, step: Step) -> Self {
        Self { name: self.name.join(step), set: self.set.clone() }
    }

    fn path(&self) -> Path {
        self.set.as_ref().unwrap_or(&self.name).clone()
    }

    /// Makes the path of an error from inside this place start at the resource.
    fn prefix(&self, error: Error) -> Error {
        self.path().steps().iter().rev().cloned().fold(error, Error::within)
    }

    /// Also names a nested object in words, since the CLI cannot point at every one.
    fn locate(&self, error: Error) -> Error {
        if self.name.steps().is_empty() {
            return error;
        }
        self.prefix(error).hint(format!("This is about `{}`.", self.name))
    }
}

impl Diagnostics {
    fn value(&mut self, ty: &Type, value: &Value, place: &Place) {
        match (ty, value) {
            _ if ty.nested().is_none() => {}
            (Type::Object(schema), Value::Map(_)) => {
                for field in &schema.fields {
                    let place = place.join(Step::Attribute(field.name));
                    self.field(field, value.get(field.name), &place);
                }
                let groups = schema.groups.iter().map(|group| group.check(schema, value));
                let checks = schema.checks.iter().map(|check| check(value));
                for error in groups.chain(checks).filter_map(Result::err) {
                    self.errors.push(place.locate(error));
                }
            }
            (Type::List(ty), Value::List(elements)) => {
                for (index, element) in elements.iter().enumerate() {
                    self.element(ty, element, &place.join(Step::Index(index)));
                }
            }
            (Type::Set(ty), Value::List(elements)) => {
                let place = Place { name: place.name.clone(), set: Some(place.path()) };
                for element in elements {
                    self.element(ty, element, &place);
                }
            }
            (Type::Map(ty), Value::Map(entries)) => {
                for (key, entry) in entries {
                    self.element(ty, entry, &place.join(Step::Key(key.clone())));
                }
            }
            _ => {}
        }
    }

    fn element(&mut self, ty: &Type, element: &Value, place: &Place) {
        if element.is_null() {
            self.refuse(Error::new("expected an object, but found null"), place);
        }
        self.value(ty, element, place);
    }

    fn field(&mut self, field: &Field, value: &Value, place: &Place) {
        if value.is_null() || *value == field.absent() {
            return;
        }
        if let Some(instead) = field.deprecated {
            let warning = Warning::new(format!("`{}` is deprecated", place.name));
            self.warnings.push(warning.hint(instead).at(place.path()));
        }
        if value.is_known()
            && let Err(error) = field.check(value)
        {
            self.refuse(error, place);
        } else if !field.element_checks.is_empty() {
            self.check_elements(field, value, place);
        }
        self.value(&field.ty, value, place);
    }

    fn check_elements(&mut self, field: &Field, value: &Value, place: &Place) {
        let elements: Vec<(Place, &Value)> = match (&field.ty, value) {
            (Type::List(_), Value::List(elements)) => (0..)
                .zip(elements)
                .map(|(index, it)| (place.join(Step::Index(index)), it))
                .collect(),
            (_, Value::Map(entries)) => {
                entries.iter().map(|(key, it)| (place.join(Step::Key(key.clone())), it)).collect()
            }
            _ => value.elements().iter().map(|it| (place.clone(), it)).collect(),
        };
        for (place, element) in elements.into_iter().filter(|(_, it)| it.is_known()) {
            if let Err(error) = field.element_checks.iter().try_for_each(|check| check(element)) {
                self.refuse(error, &place);
            }
        }
    }

    fn refuse(&mut self, error: Error, place: &Place) {
        let name = place.name.concat(error.path());
        self.errors.push(place.prefix(error).context(format!("Invalid value for `{name}`")));
    }
}
