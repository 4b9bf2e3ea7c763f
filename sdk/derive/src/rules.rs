//! Reads `#[tf(...)]` on the struct itself.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Expr, Result};

const GROUPS: [&str; 4] = ["exactly_one_of", "at_least_one_of", "conflicts", "together"];

/// The calls that add the struct's rules to its schema.
pub fn parse(attributes: &[Attribute]) -> Result<TokenStream> {
    let mut calls = TokenStream::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("tf")) {
        attribute.parse_nested_meta(|meta| {
            calls.extend(rule(&meta)?);
            Ok(())
        })?;
    }
    Ok(calls)
}

fn rule(meta: &ParseNestedMeta) -> Result<TokenStream> {
    let option = meta.path.require_ident()?.to_string();
    match option.as_str() {
        "validate" => {
            let check: Expr = meta.value()?.parse()?;
            Ok(quote!(.with_check(::interlock::schema::model_check(#check))))
        }
        "deprecated" => {
            let instead: syn::LitStr = meta.value()?.parse()?;
            Ok(quote!(.edited(|rules| rules.deprecated = ::std::option::Option::Some(#instead))))
        }
        "codec" => {
            let codec: Expr = meta.value()?.parse()?;
            Ok(quote!(.edited(|rules| rules.codec = ::std::option::Option::Some(#codec))))
        }
        group if GROUPS.contains(&group) => {
            let mut members = Vec::new();
            meta.parse_nested_meta(|member| {
                members.push(member.path.require_ident()?.unraw().to_string());
                Ok(())
            })?;
            if members.len() < 2 {
                return Err(meta.error(format!("name two or more fields: `{group}(a, b)`")));
            }
            let rule = format_ident!("{}", group.to_upper_camel_case());
            let group = quote! {
                ::interlock::schema::Group::new(::interlock::schema::GroupRule::#rule, &[#(#members),*])
            };
            Ok(quote!(.edited(|rules| rules.groups.push(#group))))
        }
        _ => Err(meta.error(format!(
            "write `#[tf({option})]` on a field, not on the struct, which takes {}, validate, deprecated and codec",
            GROUPS.join(", ")
        ))),
    }
}
