//! `#[derive(Model)]` and `#[derive(Choice)]`. They emit field tables and calls into the SDK, and
//! hold no logic.

mod choice;
mod expand;
mod options;
mod rules;

use proc_macro::TokenStream;

/// Gives a struct its schema, codec and docs, and a typed handle per field in `Self::ATTR`.
///
/// Doc comments become descriptions. A field's type says who gives its value:
///
/// | Type | Meaning |
/// |---|---|
/// | `T` | Required |
/// | `Option<T>` | Optional |
/// | `Computed<T>` | Given by the provider |
/// | `Maybe<T>` | Optional, and may be unknown: for provider arguments |
///
/// `#[tf(...)]` adds rules:
///
/// | Option | Meaning |
/// |---|---|
/// | `replace` | A change replaces the resource |
/// | `stable` | A computed value that updates leave alone |
/// | `optional` | A computed value that the configuration may give instead |
/// | `required` | A `Maybe<T>` or write-only `Option<T>` that must be set |
/// | `default = value` | The value when omitted |
/// | `check = f` | `f(&T) -> Result<()>` must pass once the value is known; may repeat. The docs state the limits of `between`, `length` and `one_of` |
/// | `each = f` | The same for each element of a list, set or map, even while others are unknown |
/// | `canonical = f` | Values with the same `f(&T)` are one value, and keep the prior spelling; `None` means no equivalent |
/// | `empty_is_null` | Null, `""` and an empty collection are one value, so the state keeps whichever was configured |
/// | `key` | Identifies its object in a list or set, so prior values follow it and not the position |
/// | `sensitive` | Hidden by the CLI and masked; a `Secret` always is |
/// | `mask` | Masked in logs and diagnostics without being sensitive |
/// | `write_only` | An `Option<T>` that create and update get, and that is masked and never stored. One called `x_wo` is another way to give its sibling `x` |
/// | `env = "NAME"` | The variable behind an omitted provider argument |
/// | `env_unless = ["a", "b.c"]` | The variable is ignored when the block sets one of these arguments, which it would override, weaken or redirect |
/// | `deprecated = "text"` | Warns with `text` when set |
/// | `name = "text"` | The name in HCL, if not the field's |
/// | `block` | Nested blocks: `M` (exactly one), `Option<M>`, `Vec<M>` or `Set<M>`; a list or set in state |
/// | `block` on `Computed<_>` | Blocks that the provider gives when the configuration has none, and that updates leave alone. Legacy resources and data sources only |
/// | `block(min = n, max = m)` | Blocks with a lower or an upper limit on their number |
/// | `block(set)` | `M` or `Option<M>` as a set in state |
/// | `block(depth = n)` | Blocks that lead back to this model. The field exists where fewer than `n` such fields lie above it |
/// | `block(single)` | One block, an object in state |
/// | `flatten` | The fields of another model, as this one's own; see `Config::part`. A struct of such fields alone may be generic |
/// | `plain` | Nested objects published as a bare type, as SDKv2 does |
/// | `exact` | In legacy mode, null still differs from `""`, `0`, `false` and empty |
///
/// These options steer the `mapping` between the model and the service's JSON:
///
/// | Option | Meaning |
/// |---|---|
/// | `api = "a.b"` | The member, if not the field's name in camel case. With `""`, a block's fields are members of its parent |
/// | `codec = C` | Converts the value, as `mapping::NUMBER` and `mapping::BASE64` do |
/// | `local` | Neither sent nor read |
/// | `concealed` | Replies may leave it out, so it is kept from state and sent with every write, however deep it lies. A secret is never read into a state that lacks it |
/// | `always_sent` | Sent even when it is empty, as a required field is |
/// | `keys = f` | A map or set of names that others write too; `f(&str)` gives each key's `KeyOwner` |
/// | `since = "2.6"` | The first version of the service that has it; see `mapping::versioned` |
/// | `exact` | An empty block counts by its presence, and a missing member is not read as the default |
///
/// On the struct itself:
///
/// | Option | Meaning |
/// |---|---|
/// | `exactly_one_of(a, b)`, `at_least_one_of(a, b)`, `conflicts(a, b)`, `together(a, b)` | Which of these fields may be set, by their names in HCL |
/// | `validate = f` | `f(&Config<Self>) -> Result<()>` must pass wherever the model is nested |
/// | `deprecated = "text"` | Warns with `text` wherever the whole type is used |
/// | `codec = C` | Converts the whole object |
#[proc_macro_derive(Model, attributes(tf))]
pub fn derive_model(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    expand::model(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes an enum the type of a text attribute that allows only its variants. Their texts are
/// their names in snake case, unless `#[tf(name = "text")]` gives another.
#[proc_macro_derive(Choice, attributes(tf))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    choice::choice(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
