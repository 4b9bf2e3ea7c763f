//! Ready-made tests for `#[tf(check = ...)]`.

use std::fmt::Display;

use crate::{Result, bail};

/// The value is from `min` to `max`, both included.
pub fn between<T: PartialOrd + Display>(min: T, max: T) -> impl Fn(&T) -> Result<()> {
    move |value| {
        if *value < min || *value > max {
            bail!("expected a value from {min} to {max}, but found {value}");
        }
        Ok(())
    }
}

/// The text is one of `choices`.
pub fn one_of(choices: &'static [&'static str]) -> impl Fn(&str) -> Result<()> {
    move |text| {
        if !choices.contains(&text) {
            bail!("expected one of {}, but found {text:?}", choices.join(", "));
        }
        Ok(())
    }
}

/// The text has from `min` to `max` characters.
pub fn length(min: usize, max: usize) -> impl Fn(&str) -> Result<()> {
    move |text| {
        let length = text.chars().count();
        if length < min || length > max {
            bail!("expected {min} to {max} characters, but found {length}");
        }
        Ok(())
    }
}

/// The text is more than white space.
pub fn not_blank(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        bail!("expected some text, but found none");
    }
    Ok(())
}
