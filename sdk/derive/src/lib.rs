//! `#[derive(Model)]`. It emits field tables and calls into the SDK, and holds no logic.

mod expand;
mod options;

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
/// | `check = f` | `f(&T) -> Result<()>` must pass once the value is known; may repeat |
/// | `canonical = f` | Values with the same `f(&T)` are one value, and keep the prior spelling; `None` means no equivalent |
/// | `key` | Identifies its object in a list or set, so prior values follow it and not the position |
/// | `sensitive` | Hidden by the CLI and masked; a `Secret` always is |
/// | `mask` | Masked in logs and diagnostics without being sensitive |
/// | `write_only` | An `Option<T>` that create and update get, and that is masked and never stored |
/// | `env = "NAME"` | The variable behind an omitted provider argument |
/// | `env_unless = ["a", "b.c"]` | The variable is ignored when the block sets one of these arguments, which it would override, weaken or redirect |
/// | `deprecated = "text"` | Warns with `text` when set |
/// | `name = "text"` | The name in HCL, if not the field's |
/// | `block` | Nested blocks: `M` (exactly one), `Option<M>`, `Vec<M>` or `Set<M>`; a list or set in state |
/// | `block` on `Computed<_>` | Blocks that the provider gives when the configuration has none, and that updates leave alone. Legacy resources and data sources only |
/// | `block(min = n)` | The same, with at least `n` |
/// | `block(single)` | One block, an object in state |
/// | `flatten` | The fields of another model, as this one's own; see `Config::part`. A struct of such fields alone may be generic |
/// | `plain` | Nested objects published as a bare type, as SDKv2 does |
/// | `exact` | In legacy mode, null still differs from `""`, `0`, `false` and empty |
#[proc_macro_derive(Model, attributes(tf))]
pub fn derive_model(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    expand::model(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
