//! Writes the `Model` impl and the handles.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, Fields, Ident, Lit, Result};

use crate::options::{API_SWITCHES, Options, SWITCHES, Syntax, description};

struct Field<'a> {
    ident: &'a Ident,
    source: &'a syn::Field,
    options: Options,
}

pub fn model(input: &DeriveInput) -> Result<TokenStream> {
    let (parts, fields): (Vec<_>, Vec<_>) =
        fields(input)?.into_iter().partition(|field| field.options.find("flatten").is_some());
    let part_idents: Vec<_> = parts.iter().map(|part| part.ident).collect();
    let part_types: Vec<_> = parts.iter().map(|part| &part.source.ty).collect();
    let (model, visibility) = (&input.ident, &input.vis);
    let handles = format_ident!("{model}Attrs");
    let about = description(&input.attrs);

    let idents: Vec<_> = fields.iter().map(|field| field.ident).collect();
    let names: Vec<_> = fields.iter().map(|field| &field.options.name).collect();
    let visibilities = fields.iter().map(|field| &field.source.vis);
    let handle_types = fields.iter().map(|field| field.handle_type(model));
    let coders = fields.iter().map(|field| field.member("CODER"));
    let decoders = fields.iter().map(Field::decoder);
    let schemas = fields.iter().map(Field::schema);
    let constructors = fields.iter().map(Field::handle);

    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    // A generic model has only parts, and they have the handles.
    let attr = input.generics.params.is_empty().then(|| {
        quote! {
            #[doc(hidden)]
            #[allow(dead_code, missing_docs, clippy::type_complexity)]
            #visibility struct #handles {
                #(#visibilities #idents: #handle_types,)*
            }

            impl #model {
                /// A typed handle on each field.
                #[allow(dead_code)]
                #visibility const ATTR: #handles = #handles { #(#constructors,)* };
            }
        }
    });

    let rules = crate::rules::parse(&input.attrs)?;
    let build = quote! {
        ::interlock::schema::Schema::new(#about, ::std::vec![#(#schemas),*])
            #(.with_part(<#part_types as ::interlock::Model>::declared_schema()))*
            #rules
    };
    // A static would be shared by all instances of a generic model. Its parts have their own.
    let declared = if input.generics.params.is_empty() {
        quote! {
            static SCHEMA: ::interlock::schema::SchemaCell = ::interlock::schema::SchemaCell::new();
            SCHEMA.get(|| #build)
        }
    } else {
        build
    };

    Ok(quote! {
        impl #parameters ::interlock::Model for #model #arguments #bounds {
            fn schema() -> ::interlock::schema::Schema {
                <Self as ::interlock::Model>::declared_schema().unrolled()
            }

            fn declared_schema() -> ::interlock::schema::Schema {
                #declared
            }

            fn from_object(object: &::interlock::Value) -> ::interlock::Result<Self> {
                ::std::result::Result::Ok(Self {
                    #(#idents: #decoders
                        .map_err(|error| error.within(::interlock::Step::Attribute(#names)))?,)*
                    #(#part_idents: ::interlock::Model::from_object(object)?,)*
                })
            }

            fn to_object(&self) -> ::interlock::Value {
                ::interlock::Value::Map(::std::collections::BTreeMap::from([
                    #((::std::string::String::from(#names), #coders.encode(&self.#idents)),)*
                ]))
                #(.with_members_of(::interlock::Model::to_object(&self.#part_idents)))*
            }
        }

        #(impl #parameters ::interlock::schema::HasPart<#part_types> for #model #arguments #bounds {})*

        #attr
    })
}

/// Reads every field, and reports all their mistakes at once.
fn fields(input: &DeriveInput) -> Result<Vec<Field<'_>>> {
    let named = match &input.data {
        Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) => &fields.named,
        _ => {
            let message =
                "a model is a struct with named fields: write `struct Name { field: Type }`";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let mut errors = Vec::new();
    errors.extend(crate::rules::parse(&input.attrs).err());

    let mut fields: Vec<Field> = Vec::new();
    for (source, ident) in named.iter().filter_map(|field| Some((field, field.ident.as_ref()?))) {
        let Ok(options) = Options::parse(ident, &source.attrs).map_err(|error| errors.push(error))
        else {
            continue;
        };
        for earlier in &fields {
            let other = earlier.ident;
            if earlier.options.name == options.name {
                let message = format!("`{other}` has the same name in HCL; change one `name`");
                errors.push(Error::new_spanned(ident, message));
            }
            if let (Some(_), Some(key)) = (earlier.options.find("key"), options.find("key")) {
                errors.push(Error::new_spanned(
                    key,
                    format!("`{other}` is already the key; keep one"),
                ));
            }
        }
        if options.depth.is_none() && mentions(source.ty.to_token_stream(), &input.ident) {
            let message = "a model that holds itself needs a limit: write `block(depth = 2)`";
            errors.push(Error::new_spanned(&source.ty, message));
        }
        fields.push(Field { ident, source, options });
    }
    if !input.generics.params.is_empty()
        && fields.iter().any(|field| field.options.find("flatten").is_none())
    {
        let message =
            "a model cannot be generic unless every field is `flatten`: write the concrete types";
        errors.push(Error::new_spanned(&input.generics, message));
    }
    let combined = errors.into_iter().reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(fields), Err)
}

/// Whether a type names `model` itself. A name after `::` is of another module.
fn mentions(ty: TokenStream, model: &Ident) -> bool {
    let mut is_qualified = false;
    for token in ty {
        match token {
            TokenTree::Ident(name) if !is_qualified && (name == *model || name == "Self") => {
                return true;
            }
            TokenTree::Punct(mark) => is_qualified = mark.as_char() == ':',
            _ => {}
        }
    }
    false
}

/// The sentence for the docs, if `check` calls one of the SDK's checks that take limits.
fn constraint(check: &Expr) -> Option<TokenStream> {
    let Expr::Call(call) = check else { return None };
    let Expr::Path(function) = &*call.func else { return None };
    let name = function.path.segments.last()?.ident.to_string();
    let is_unbounded = |limit: &Expr| limit.to_token_stream().to_string().ends_with("MAX");
    Some(match (name.as_str(), &Vec::from_iter(&call.args)[..]) {
        ("between", [min, max]) if is_unbounded(max) => {
            quote!(::std::format!("It is at least {}.", #min))
        }
        ("between", [min, max]) => quote!(::std::format!("It is from {} to {}.", #min, #max)),
        ("length", [min, max]) => quote!(::std::format!("It has {} to {} characters.", #min, #max)),
        ("one_of", [choices]) => quote!(::std::format!("One of `{}`.", (#choices).join("`, `"))),
        _ => return None,
    })
}

impl Field<'_> {
    /// Names a member of the trait that the field's type must implement. The path has exactly the
    /// span of that type, so that the compiler reports an unsuitable one only once.
    fn member(&self, name: &str) -> TokenStream {
        let ty = &self.source.ty;
        let name = Ident::new(name, self.end_of_type());
        match self.options.syntax {
            Syntax::Block => quote_spanned!(ty.span()=> <#ty as ::interlock::schema::Block>::#name),
            _ => quote_spanned!(ty.span()=> <#ty as ::interlock::Attribute>::#name),
        }
    }

    fn handle_type(&self, model: &Ident) -> TokenStream {
        let plain = self.member("Plain");
        let close = quote_spanned!(self.end_of_type()=> >);
        quote_spanned!(self.source.ty.span()=> ::interlock::Attr<#model, #plain #close)
    }

    /// A stable compiler gives a type only the span of its first token.
    fn end_of_type(&self) -> Span {
        let last = self.source.ty.to_token_stream().into_iter().last();
        last.map_or(self.source.ty.span(), |token| token.span())
    }

    fn default(&self) -> Option<TokenStream> {
        self.options.default.as_ref().map(|default| match default {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                quote_spanned!(text.span()=> ::std::convert::From::from(#text))
            }
            other => quote!(#other),
        })
    }

    /// Checks and hooks decode configurations, in which an omitted field is still null.
    fn decoder(&self) -> TokenStream {
        let (coder, plain) = (self.member("CODER"), self.member("Plain"));
        let name = &self.options.name;
        let Some(default) = self.default() else {
            return quote!(#coder.decode(object.get(#name)));
        };
        quote!(match object.get(#name) {
            omitted if ::interlock::schema::is_omitted::<#plain>(omitted) => {
                #coder.decode(&<#plain as ::interlock::Attribute>::encode(&#default))
            }
            given => #coder.decode(given),
        })
    }

    fn handle(&self) -> TokenStream {
        let (coder, name) = (self.member("CODER"), &self.options.name);
        let mut ident = self.ident.clone();
        ident.set_span(ident.span().located_at(self.source.ty.span()));
        quote_spanned!(self.end_of_type()=> #ident: #coder.handle(#name))
    }

    fn schema(&self) -> TokenStream {
        let (ty, name) = (&self.source.ty, &self.options.name);
        let (coder, builder) = (self.member("CODER"), quote!(::interlock::schema::FieldBuilder));
        let constructor = match (self.options.syntax, &self.options.depth) {
            (Syntax::Block, Some(depth)) => quote!(#builder::recursive_block::<#ty>(#name, #depth)),
            (Syntax::SingleBlock, _) => quote!(#builder::single_block::<#ty>(#name)),
            _ => quote!(#coder.field(#name)),
        };
        let (rules, settings, bounds) = (self.typed_rules(), self.settings(), self.bounds());
        let about = description(&self.source.attrs);
        quote!({
            #bounds
            let mut field = #constructor #rules .field;
            field.description = #about;
            #settings
            field
        })
    }

    /// Builder calls. The closures let a function on `&str` serve a `String` field.
    fn typed_rules(&self) -> TokenStream {
        let options = &self.options;
        let min = options.min.iter();
        let max = options.max.iter();
        let set = options.is_set.then(|| quote!(.set()));
        let default = self.default().into_iter();
        let adapt = |f: &Expr| quote_spanned!(f.span()=> { let f = #f; move |value| f(value) });
        let (checks, canonical) =
            (options.checks.iter().map(adapt), options.canonical.iter().map(adapt));
        let element_checks = options.element_checks.iter().map(adapt);
        quote! {
            #(.min(#min))* #(.max(#max))* #set #(.default(#default))*
            #(.check(#checks))* #(.each(#element_checks))* #(.canonical(#canonical))*
        }
    }

    fn settings(&self) -> TokenStream {
        let options = &self.options;
        let switches = SWITCHES.iter().filter_map(|switch| options.find(switch));
        let (env, deprecated) = (options.env.iter(), options.deprecated.iter());
        let env_unless = options.env_unless.iter();
        let flags = [
            ("optional", quote!(presence = ::interlock::schema::Presence::OptionalComputed)),
            ("required", quote!(presence = ::interlock::schema::Presence::Required)),
            ("plain", quote!(syntax = ::interlock::schema::Syntax::Plain)),
        ];
        let flags =
            flags.into_iter().filter_map(|(flag, setting)| options.find(flag).and(Some(setting)));
        let api_switches = API_SWITCHES.iter().filter_map(|switch| options.find(switch));
        let api = options.api.iter();
        let codec = options.codec.iter();
        let keys = options.keys.iter();
        let since = options.since.iter();
        let constraints = options.checks.iter().filter_map(constraint);
        quote! {
            #(field.constraints.push(#constraints);)*
            #(field.api.#api_switches = true;)*
            #(field.api.place_at(#api);)*
            #(field.api.codec = ::std::option::Option::Some(#codec);)*
            #(field.api.keys = ::std::option::Option::Some(#keys);)*
            #(field.api.since = ::std::option::Option::Some(#since);)*
            #(field.#switches = true;)*
            #(field.#flags;)*
            #(field.env = ::std::option::Option::Some(#env);)*
            #(field.env_unless = &#env_unless;)*
            #(field.deprecated = ::std::option::Option::Some(#deprecated);)*
        }
    }

    /// Makes the compiler check that the options suit the field's type.
    fn bounds(&self) -> TokenStream {
        let (ty, options) = (&self.source.ty, &self.options);
        let computed =
            options.find("stable").or(options.find("optional")).and(Some(quote!(CanBeComputed)));
        let omitted = (options.find("env").or(options.find("write_only")).is_some()
            && options.default.is_none())
        .then(|| quote!(CanBeOmitted));
        let bounds = computed.into_iter().chain(omitted);
        quote!(#({ fn suits<T: ::interlock::schema::#bounds>() {} suits::<#ty>(); })*)
    }
}
