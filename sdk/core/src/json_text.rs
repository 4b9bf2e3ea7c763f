//! JSON in a string attribute.

use serde_json::Value as Json;

use crate::codec::json;
use crate::mapping::Codec;
use crate::{Attribute, Error, Result, Type, Value};

/// JSON text, as `jsonencode` gives it. Spacing and the order of keys make no difference, and the
/// [mapping](crate::mapping) sends the JSON itself rather than the text.
#[derive(Clone, Debug)]
pub struct JsonText(String);

impl JsonText {
    /// The JSON.
    pub fn to_json(&self) -> Json {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

impl From<&Json> for JsonText {
    fn from(json: &Json) -> Self {
        Self(json.to_string())
    }
}

impl Attribute for JsonText {
    type Plain = Self;
    const BLANK_IS_NULL: bool = true;
    const MEANING: Option<fn(&Value) -> Value> = Some(|value| {
        json::parse(value.as_str().unwrap_or_default().as_bytes()).unwrap_or_default()
    });
    const CODEC: Option<Codec> = Some(Codec {
        to_api: |text| serde_json::from_str(text.as_str().unwrap_or_default()).unwrap_or_default(),
        from_api: |json| if json.is_null() { json } else { json.to_string().into() },
    });

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self> {
        let text = String::decode(value)?;
        match serde_json::from_str::<Json>(&text) {
            Ok(_) => Ok(Self(text)),
            Err(error) => {
                let place = format!("line {}, column {}", error.line(), error.column());
                Err(Error::new(format!("expected JSON, but it goes wrong at {place}"))
                    .hint("Write it with `jsonencode(...)`."))
            }
        }
    }

    fn encode(&self) -> Value {
        self.0.as_str().into()
    }
}
