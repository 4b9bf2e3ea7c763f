//! Functions behind `dyn`, and their crossing to and from the wire.

use interlock_proto::tfplugin6::attribute_path::step::Selector;
use interlock_proto::tfplugin6::{self as proto, Diagnostic, DynamicValue, StringKind};

use super::catalog::Shape;
use super::wire;
use crate::schema::{Field, Presence, Type};
use crate::{Attribute, Cx, Function, Result, Value, bail};

pub(super) struct AnyFunction {
    parameters: Shape,
    is_variadic: bool,
    output: fn() -> Type,
    run: fn(&Value) -> Result<Value>,
}

impl AnyFunction {
    pub fn of<F: Function>() -> Self {
        let run = |arguments: &Value| Ok(F::from_object(arguments)?.call()?.encode());
        Self {
            parameters: Shape::new(F::schema),
            is_variadic: F::VARIADIC,
            output: F::Output::ty,
            run,
        }
    }

    fn fields(&self) -> &[Field] {
        self.parameters.ty().nested().map_or(&[], |schema| &schema.fields)
    }

    /// The parameters that take one argument each, and the variadic one with its elements' type.
    fn split(&self) -> (&[Field], Option<(&Field, &Type)>) {
        match self.fields().split_last() {
            Some((last @ Field { ty: Type::List(element), .. }, fixed)) if self.is_variadic => {
                (fixed, Some((last, element)))
            }
            _ => (self.fields(), None),
        }
    }

    /// Whether it is declared variadic without a last field that could take the arguments.
    pub fn lacks_variadic_field(&self) -> bool {
        self.is_variadic && self.split().1.is_none()
    }

    pub fn signature(&self) -> proto::Function {
        let parameter = |field: &Field, ty: &Type| proto::function::Parameter {
            name: field.name.to_owned(),
            r#type: wire::ty(ty),
            allow_null_value: field.presence != Presence::Required,
            description: field.description.to_owned(),
            description_kind: StringKind::Markdown.into(),
        };
        let (fixed, variadic) = self.split();
        let schema = self.parameters.ty().nested();
        proto::Function {
            parameters: fixed.iter().map(|field| parameter(field, &field.ty)).collect(),
            variadic_parameter: variadic.map(|(field, element)| parameter(field, element)),
            r#return: Some(proto::function::Return { r#type: wire::ty(&(self.output)()) }),
            description: schema.map_or("", |schema| schema.description).to_owned(),
            description_kind: StringKind::Markdown.into(),
            deprecation_message: schema.and_then(|it| it.deprecated).unwrap_or_default().to_owned(),
        }
    }

    /// `None` if a check has failed, which is then on `cx`.
    pub fn call(&self, arguments: &[DynamicValue], cx: &Cx) -> Result<Option<Value>> {
        let (fixed, variadic) = self.split();
        let (given, rest) = match arguments.split_at_checked(fixed.len()) {
            Some((given, rest)) if rest.is_empty() || variadic.is_some() => (given, rest),
            _ => bail!("The function takes {} arguments, not {}", fixed.len(), arguments.len()),
        };
        let mut arguments = Value::Map(Default::default());
        for (field, argument) in fixed.iter().zip(given) {
            arguments.insert(field.name, wire::decode(&field.ty, Some(argument))?);
        }
        if let Some((field, element)) = variadic {
            let elements = rest.iter().map(|argument| wire::decode(element, Some(argument)));
            arguments.insert(field.name, Value::List(elements.collect::<Result<_>>()?));
        }
        cx.masker().add_fields(self.parameters.ty(), &arguments);
        if !self.parameters.check(&arguments, cx) {
            return Ok(None);
        }
        (self.run)(&self.parameters.query(&arguments)).map(Some)
    }

    /// The position of the argument that `diagnostic` blames.
    pub fn argument(&self, diagnostic: &Diagnostic) -> Option<i64> {
        let mut steps = diagnostic.attribute.as_ref()?.steps.iter().map(|step| &step.selector);
        let Some(Selector::AttributeName(name)) = steps.next()? else { return None };
        let position = self.fields().iter().position(|field| field.name == name)?;
        let is_variadic = position == self.split().0.len();
        let position = i64::try_from(position).ok()?;
        match steps.next() {
            Some(Some(Selector::ElementKeyInt(index))) if is_variadic => Some(position + index),
            // The call may have no argument there.
            _ if is_variadic => None,
            _ => Some(position),
        }
    }
}
