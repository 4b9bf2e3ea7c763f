//! Provider functions.

use crate::{Attribute, Model, Result};

/// A function that HCL calls as `provider::TYPE::NAME(...)`. The struct's fields are its
/// parameters, in order, and only an `Option` takes null.
///
/// It gets no provider, because the CLIs call it unconfigured and insist that the same arguments
/// give the same result.
///
/// ```
/// use interlock::{Function, Model, Result};
///
/// /// Writes a text several times.
/// #[derive(Model)]
/// struct Repeat {
///     /// What to write.
///     text: String,
///     /// How often.
///     times: u8,
/// }
///
/// impl Function for Repeat {
///     type Output = String;
///     const NAME: &str = "repeat";
///
///     fn call(self) -> Result<String> {
///         Ok(self.text.repeat(self.times.into()))
///     }
/// }
///
/// assert_eq!(Repeat { text: "ab".into(), times: 2 }.call().unwrap(), "abab");
/// ```
pub trait Function: Model {
    /// What it returns.
    type Output: Attribute;

    /// The name in HCL.
    const NAME: &'static str;

    /// Whether the last field, a `Vec`, takes any number of further arguments.
    const VARIADIC: bool = false;

    /// Computes the result. An error [`at`](crate::Error::at) a field points at that argument.
    fn call(self) -> Result<Self::Output>;
}
