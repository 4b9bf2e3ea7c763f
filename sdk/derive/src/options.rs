//! Reads `#[tf(...)]` and doc comments, and refuses what cannot work.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, Ident, Lit, LitInt, LitStr, Meta, Result, Token};

/// Options that set the `Field` member of the same name.
pub const SWITCHES: [&str; 8] =
    ["replace", "stable", "key", "sensitive", "mask", "exact", "write_only", "empty_is_null"];
/// Options that set the `ApiField` member of the same name.
pub const API_SWITCHES: [&str; 3] = ["local", "concealed", "always_sent"];
const FLAGS: [&str; 4] = ["flatten", "optional", "required", "plain"];
/// Options that take a value, each with an example.
const VALUED: [(&str, &str); 12] = [
    ("each", "not_blank"),
    ("api", "\"repoURL\""),
    ("codec", "NUMBER"),
    ("keys", "label_owner"),
    ("since", "\"2.6\""),
    ("default", "3"),
    ("check", "between(1, 10)"),
    ("canonical", "str::to_lowercase"),
    ("env", "\"NAME\""),
    ("env_unless", "[\"other\"]"),
    ("deprecated", "\"Use `other`.\""),
    ("name", "\"hcl_name\""),
];
const NOT_ON_BLOCKS: [&str; 8] =
    ["write_only", "default", "optional", "required", "stable", "env", "sensitive", "plain"];
const CONFLICTS: [(&str, &str, &str); 6] = [
    ("write_only", "default", "a write-only attribute is null in every plan"),
    (
        "write_only",
        "replace",
        "a write-only value has no prior one to differ from; put it on a version attribute",
    ),
    ("default", "optional", "a default already makes the attribute optional"),
    ("default", "stable", "an attribute with a default is never unknown"),
    ("default", "required", "a required attribute is never omitted"),
    ("env", "required", "the CLI would refuse to leave the argument to the variable"),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Syntax {
    #[default]
    Attribute,
    Block,
    SingleBlock,
}

#[derive(Default)]
pub struct Options {
    given: Vec<Ident>,
    pub name: String,
    pub syntax: Syntax,
    pub min: Option<LitInt>,
    pub max: Option<LitInt>,
    pub depth: Option<LitInt>,
    pub is_set: bool,
    pub element_checks: Vec<Expr>,
    pub api: Option<LitStr>,
    pub codec: Option<Expr>,
    pub keys: Option<Expr>,
    pub since: Option<LitStr>,
    pub default: Option<Expr>,
    pub checks: Vec<Expr>,
    pub canonical: Option<Expr>,
    pub env: Option<LitStr>,
    pub env_unless: Option<Expr>,
    pub deprecated: Option<LitStr>,
}

impl Options {
    pub fn parse(field: &Ident, attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self { name: field.unraw().to_string(), ..Self::default() };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("tf")) {
            attribute.parse_nested_meta(|meta| options.add(&meta))?;
        }
        options.check(field)?;
        Ok(options)
    }

    pub fn find(&self, option: &str) -> Option<&Ident> {
        self.given.iter().find(|given| *given == option)
    }

    fn add(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        let ident = meta.path.require_ident()?;
        let option = ident.to_string();
        if option != "check" && option != "each" && self.find(&option).is_some() {
            return Err(meta.error(format!("`{option}` is given twice; remove one")));
        }
        self.given.push(ident.clone());

        let has_value = meta.input.peek(Token![=]);
        if let Some((_, example)) = VALUED.iter().find(|(name, _)| *name == option && !has_value) {
            return Err(
                meta.error(format!("`{option}` needs a value: write `{option} = {example}`"))
            );
        }
        match option.as_str() {
            "default" => self.default = Some(meta.value()?.parse()?),
            "check" => self.checks.push(meta.value()?.parse()?),
            "canonical" => self.canonical = Some(meta.value()?.parse()?),
            "env" => self.env = Some(meta.value()?.parse()?),
            "env_unless" => self.env_unless = Some(meta.value()?.parse()?),
            "deprecated" => self.deprecated = Some(meta.value()?.parse()?),
            "name" => self.name = meta.value()?.parse::<LitStr>()?.value(),
            "each" => self.element_checks.push(meta.value()?.parse()?),
            "api" => self.api = Some(meta.value()?.parse()?),
            "codec" => self.codec = Some(meta.value()?.parse()?),
            "keys" => self.keys = Some(meta.value()?.parse()?),
            "since" => self.since = Some(meta.value()?.parse()?),
            other if all_options().all(|known| known != other) => {
                return Err(meta.error(unknown_option(other)));
            }
            _ if has_value => {
                return Err(
                    meta.error(format!("`{option}` takes no value: write `{option}` alone"))
                );
            }
            "block" => self.add_block(meta)?,
            _ => {}
        }
        Ok(())
    }

    fn add_block(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        self.syntax = Syntax::Block;
        if !meta.input.peek(syn::token::Paren) {
            return Ok(());
        }
        const USAGE: &str = "write `block`, `block(single)` or `block(min = 1)`; beside `min` \
                             there are `max = 2`, `set` and `depth = 2`";
        meta.parse_nested_meta(|inner| {
            match inner.path.require_ident()?.to_string().as_str() {
                "single" => self.syntax = Syntax::SingleBlock,
                "set" => self.is_set = true,
                "min" => self.min = Some(inner.value()?.parse()?),
                "max" => self.max = Some(inner.value()?.parse()?),
                "depth" => self.depth = Some(inner.value()?.parse()?),
                _ => return Err(inner.error(USAGE)),
            }
            Ok(())
        })?;
        let is_counted = self.min.is_some() || self.max.is_some() || self.depth.is_some();
        if self.syntax == Syntax::SingleBlock && (is_counted || self.is_set) {
            return Err(meta.error(USAGE));
        }
        if self.is_set && self.depth.is_some() {
            return Err(meta.error("for recursive blocks in a set, write the type as `Set<M>`"));
        }
        Ok(())
    }

    fn check(&self, field: &Ident) -> Result<()> {
        let is_name_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !self.name.chars().all(is_name_part) || !self.name.starts_with(|c: char| !c.is_numeric())
        {
            let message = "an attribute's name has only a-z, 0-9 and _, and no leading digit: \
                           rename the field or write `#[tf(name = \"snake_case\")]`";
            return Err(Error::new_spanned(field, message));
        }
        if let Some(flatten) = self.find("flatten").filter(|_| self.given.len() > 1) {
            return Err(Error::new_spanned(
                flatten,
                "write `flatten` alone; options go on the fields inside",
            ));
        }
        if self.syntax != Syntax::Attribute
            && let Some(option) = NOT_ON_BLOCKS.iter().find_map(|option| self.find(option))
        {
            let message = format!(
                "a block cannot have `{option}`: put it on a field inside, or drop `block` to make a nested attribute"
            );
            return Err(Error::new_spanned(option, message));
        }
        if let (Some(option), None) = (self.find("env_unless"), self.find("env")) {
            let message = "`env_unless` limits a variable: name one with `env = \"NAME\"`";
            return Err(Error::new_spanned(option, message));
        }
        for (first, second, reason) in CONFLICTS {
            if let (Some(_), Some(option)) = (self.find(first), self.find(second)) {
                return Err(Error::new_spanned(option, format!("remove `{second}`: {reason}")));
            }
        }
        Ok(())
    }
}

fn all_options() -> impl Iterator<Item = &'static str> {
    let valued = VALUED.map(|(name, _)| name);
    SWITCHES.into_iter().chain(API_SWITCHES).chain(FLAGS).chain(valued).chain(["block"])
}

fn unknown_option(option: &str) -> String {
    if option == "computed" {
        return "write the field's type as `Computed<T>` instead".to_owned();
    }
    let known: Vec<&str> = all_options().collect();
    match known.iter().find(|known| strsim::osa_distance(known, option) <= 2) {
        Some(near) => format!("unknown option `{option}`; did you mean `{near}`?"),
        None => format!("unknown option `{option}`; write one of {}", known.join(", ")),
    }
}

/// The doc comment, with the lines of each paragraph joined. Lists, tables and code keep their lines.
pub fn description(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    });
    let (mut text, mut is_in_code, mut may_continue) = (String::new(), false, false);
    for line in lines {
        let line = line.strip_prefix(' ').unwrap_or(&line).trim_end();
        let is_fence = line.trim_start().starts_with("```");
        let is_prose = !is_in_code && !is_fence && !line.is_empty();
        if is_prose && may_continue && !starts_an_element(line.trim_start()) {
            text.push(' ');
            text.push_str(line.trim_start());
        } else {
            text.push('\n');
            text.push_str(line);
        }
        is_in_code ^= is_fence;
        may_continue = is_prose && !line.starts_with(['|', '#']);
    }
    text.trim().to_owned()
}

/// Whether `line` starts a list item, a table row or a heading.
fn starts_an_element(line: &str) -> bool {
    let marker = line.split(' ').next().unwrap_or_default();
    let is_numbered = marker.strip_suffix('.').is_some_and(|number| number.parse::<u8>().is_ok());
    is_numbered || matches!(marker, "-" | "*") || line.starts_with(['|', '#'])
}
