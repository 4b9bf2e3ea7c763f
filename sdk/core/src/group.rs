//! Rules on which fields of one object may be set together.

use crate::{Error, Result, Schema, Step, Value};

/// How many members of a [`Group`] may be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupRule {
    /// One.
    ExactlyOneOf,
    /// One or more.
    AtLeastOneOf,
    /// One or none.
    Conflicts,
    /// All or none.
    Together,
}

/// A rule on some fields of one object. Null, `false`, blank text and no blocks are not set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The rule.
    pub rule: GroupRule,
    /// The names of the fields.
    pub members: Vec<&'static str>,
}

impl Group {
    /// `rule` on the fields called `members`.
    pub fn new(rule: GroupRule, members: &[&'static str]) -> Self {
        Self { rule, members: members.to_vec() }
    }

    /// The rule as a sentence without its full stop, for errors and docs.
    pub fn describe(&self) -> String {
        let mut names: Vec<_> = self.members.iter().map(|name| format!("`{name}`")).collect();
        let last = names.pop().unwrap_or_default();
        if names.is_empty() {
            return format!("Give {last}");
        }
        let names = format!("{} and {last}", names.join(", "));
        match self.rule {
            GroupRule::ExactlyOneOf => format!("Give exactly one of {names}"),
            GroupRule::AtLeastOneOf => format!("Give at least one of {names}"),
            GroupRule::Conflicts => format!("Give at most one of {names}"),
            GroupRule::Together => format!("Give {names} together"),
        }
    }

    /// Whether the rule still says something after a recursion has lost its deepest members.
    pub(crate) fn can_fail(&self) -> bool {
        match self.rule {
            GroupRule::ExactlyOneOf | GroupRule::AtLeastOneOf => !self.members.is_empty(),
            GroupRule::Conflicts | GroupRule::Together => self.members.len() > 1,
        }
    }

    /// Fails only if no value of the unknown members could satisfy the rule.
    pub(crate) fn check(&self, schema: &Schema, object: &Value) -> Result<()> {
        let mut set = Vec::new();
        let mut unset = Vec::new();
        for field in self.members.iter().filter_map(|name| schema.field(name)) {
            match object.get(field.name) {
                Value::Unknown => {}
                value if field.is_set(value) => set.push(field.name),
                _ => unset.push(field.name),
            }
        }
        let is_empty = unset.len() == self.members.len();
        let error = || Error::new(self.describe());
        match self.rule {
            GroupRule::ExactlyOneOf | GroupRule::Conflicts if set.len() > 1 => {
                Err(error().at(Step::Attribute(set[1])))
            }
            GroupRule::ExactlyOneOf | GroupRule::AtLeastOneOf if is_empty => Err(error()),
            GroupRule::Together if !set.is_empty() && !unset.is_empty() => {
                Err(error().at(Step::Attribute(set[0])))
            }
            _ => Ok(()),
        }
    }
}
