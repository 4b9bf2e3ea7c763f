//! Writes the `Attribute` impl of an enum.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, LitStr, Result, Variant};

pub fn choice(input: &DeriveInput) -> Result<TokenStream> {
    let usage =
        "a choice is an enum whose variants hold nothing: write `enum Name { First, Second }`";
    let Data::Enum(data) = &input.data else { return Err(Error::new_spanned(&input.ident, usage)) };
    if let Some(variant) = data.variants.iter().find(|it| !matches!(it.fields, Fields::Unit)) {
        return Err(Error::new_spanned(variant, usage));
    }
    let names = data.variants.iter().map(name).collect::<Result<Vec<_>>>()?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let choice = &input.ident;
    Ok(quote! {
        impl ::interlock::Attribute for #choice {
            type Plain = Self;
            const BLANK_IS_NULL: bool = true;
            const CHOICES: &'static [&'static str] = &[#(#names),*];

            fn ty() -> ::interlock::schema::Type {
                ::interlock::schema::Type::String
            }

            fn decode(value: &::interlock::Value) -> ::interlock::Result<Self> {
                ::interlock::schema::choose(value, [#(Self::#variants),*])
            }

            fn encode(&self) -> ::interlock::Value {
                ::std::convert::From::from(match self { #(Self::#variants => #names,)* })
            }
        }
    })
}

fn name(variant: &Variant) -> Result<String> {
    let mut name = variant.ident.to_string().to_snake_case();
    for attribute in variant.attrs.iter().filter(|attribute| attribute.path().is_ident("tf")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("a variant takes only `name = \"text\"`"));
            }
            name = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(name)
}
