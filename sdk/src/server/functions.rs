//! Functions behind `dyn`, and their crossing to and from the wire.

use interlock_proto::tfplugin6::attribute_path::step::Selector;
use interlock_proto::tfplugin6::{self as proto, Diagnostic, DynamicValue, TextFormat};

use super::catalog::Shape;
use super::wire;
use crate::schema::{Field, Presence, Type};
use crate::{Attribute, Cx, Function, Result, Value, bail};

pub(super) struct AnyFunction {
    parameters: Shape,
    output: fn() -> Type,
    run: fn(&Value) -> Result<Value>,
}

impl AnyFunction {
    pub fn of<F: Function>() -> Self {
        let run = |arguments: &Value| Ok(F::from_object(arguments)?.call()?.encode());
        Self { parameters: Shape::new(F::schema), output: F::Output::ty, run }
    }

    fn fields(&self) -> &[Field] {
        self.parameters.ty().nested().map_or(&[], |schema| &schema.fields)
    }

    pub fn signature(&self) -> proto::Function {
        let parameter = |field: &Field| proto::function::Parameter {
            name: field.name.to_owned(),
            r#type: wire::ty(&field.ty),
            allow_null_value: field.presence != Presence::Required,
            description: field.description.to_owned(),
            description_kind: TextFormat::Markdown.into(),
        };
        let description = self.parameters.ty().nested().map_or("", |schema| schema.description);
        proto::Function {
            parameters: self.fields().iter().map(parameter).collect(),
            result: Some(proto::function::Output { r#type: wire::ty(&(self.output)()) }),
            description: description.to_owned(),
            description_kind: TextFormat::Markdown.into(),
        }
    }

    /// `None` if a check has failed, which is then on `cx`.
    pub fn call(&self, arguments: &[DynamicValue], cx: &Cx) -> Result<Option<Value>> {
        let fields = self.fields();
        if arguments.len() != fields.len() {
            bail!("The function takes {} arguments, not {}", fields.len(), arguments.len());
        }
        let decode = |(field, argument): (&Field, _)| {
            Ok((field.name.into(), wire::decode(&field.ty, Some(argument))?))
        };
        let arguments =
            Value::Map(fields.iter().zip(arguments).map(decode).collect::<Result<_>>()?);
        cx.masker().add_fields(self.parameters.ty(), &arguments);
        if !self.parameters.check(&arguments, cx) {
            return Ok(None);
        }
        (self.run)(&self.parameters.query(&arguments)).map(Some)
    }

    /// The position of the argument that `diagnostic` blames.
    pub fn argument(&self, diagnostic: &Diagnostic) -> Option<i64> {
        let first = diagnostic.attribute.as_ref()?.steps.first()?;
        let Some(Selector::AttributeName(name)) = &first.selector else { return None };
        self.fields().iter().position(|field| field.name == name)?.try_into().ok()
    }
}
