//! Values as the CLI sends and expects them.

use std::collections::BTreeMap;

use rmp::encode::{self as put, ByteBuf};
use rmp::{Marker, decode as get};

use super::json::MAX_DEPTH;
use super::mismatch;
use crate::number::Repr;
use crate::{Error, Number, Result, Step, Type, Value, bail, dynamic};

/// Extension type 0 with one byte of nothing: an unknown without refinements.
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

/// Reads a value of type `ty`. Nesting is bounded by the type's own, and by [`MAX_DEPTH`] in a
/// dynamic value.
pub fn decode(ty: &Type, mut bytes: &[u8]) -> Result<Value> {
    let value = read(ty, &mut bytes)?;
    if !bytes.is_empty() {
        bail!("{} bytes follow the value", bytes.len());
    }
    Ok(value)
}

/// Writes a value.
pub fn encode(value: &Value) -> Vec<u8> {
    let mut out = ByteBuf::new();
    // Writing to memory cannot fail.
    let _ = write(value, &mut out);
    out.into_vec()
}

fn read(ty: &Type, input: &mut &[u8]) -> Result<Value> {
    use Marker::*;
    let marker = Marker::from_u8(*input.first().ok_or_else(cut_short)?);
    Ok(match (marker, ty) {
        (Null, _) => take(input, 1).map(|_| Value::Null)?,
        (FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _) => {
            // The payload narrows an unknown down, which a provider may ignore.
            let size = get::read_ext_meta(input)?.size;
            take(input, size).map(|_| Value::Unknown)?
        }
        (_, Type::Dynamic) => read_typed(input, 0)?,
        (_, Type::Tuple(types)) => {
            if get::read_array_len(input)? as usize != types.len() {
                bail!("expected {} elements", types.len());
            }
            Value::List(types.iter().map(|ty| read(ty, input)).collect::<Result<_>>()?)
        }
        (_, Type::Bool) => Value::Bool(get::read_bool(input)?),
        (_, Type::String) => Value::String(read_str(input)?.to_owned()),
        (_, Type::Number) => Value::Number(read_number(marker, input)?),
        (_, Type::List(element) | Type::Set(element)) => {
            let elements = (0..get::read_array_len(input)? as usize)
                .map(|i| read(element, input).map_err(|error| error.within(Step::Index(i))));
            ty.collect(elements.collect::<Result<_>>()?)
        }
        (_, Type::Map(element)) => {
            let entries = (0..get::read_map_len(input)?)
                .map(|_| Ok((read_str(input)?.to_owned(), read(element, input)?)));
            Value::Map(entries.collect::<Result<_>>()?)
        }
        (_, Type::Object(schema)) => {
            let mut members = BTreeMap::new();
            for _ in 0..get::read_map_len(input)? {
                let name = read_str(input)?;
                let Some(field) = schema.field(name) else {
                    bail!("unexpected attribute {name:?}")
                };
                let step = Step::Attribute(field.name);
                members
                    .insert(name.to_owned(), read(&field.ty, input).map_err(|e| e.within(step))?);
            }
            if let Some(field) = schema.fields.iter().find(|f| !members.contains_key(f.name)) {
                bail!("attribute {:?} is missing", field.name);
            }
            Value::Map(members)
        }
    })
}

/// Reads the pair of a type and a value that stands for a dynamic value.
fn read_typed(input: &mut &[u8], depth: usize) -> Result<Value> {
    if get::read_array_len(input)? != 2 {
        bail!("expected a value with its type");
    }
    let length = get::read_bin_len(input)?;
    let ty = serde_json::from_slice(take(input, length)?)?;
    Ok(dynamic::typed(&ty, read_as(&ty, input, depth)?))
}

/// Reads a value whose type `ty` is written as in the protocol.
fn read_as(ty: &serde_json::Value, input: &mut &[u8], depth: usize) -> Result<Value> {
    use Marker::*;
    if depth > MAX_DEPTH {
        bail!("the value is nested more than {MAX_DEPTH} levels deep");
    }
    let marker = Marker::from_u8(*input.first().ok_or_else(cut_short)?);
    match (marker, ty.as_str().or(ty[0].as_str())) {
        (Null | FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32, _)
        | (_, Some("string")) => read(&Type::String, input),
        (_, Some("number")) => read(&Type::Number, input),
        (_, Some("bool")) => read(&Type::Bool, input),
        (_, Some("dynamic")) => read_typed(input, depth + 1),
        (_, Some("list" | "set" | "tuple")) => {
            let elements = (0..get::read_array_len(input)? as usize)
                .map(|index| read_as(dynamic::type_within(ty, index), input, depth + 1));
            Ok(dynamic::collect(ty, elements.collect::<Result<_>>()?))
        }
        (_, Some("map" | "object")) => {
            let mut members = BTreeMap::new();
            for _ in 0..get::read_map_len(input)? {
                let name = read_str(input)?;
                members.insert(
                    name.to_owned(),
                    read_as(dynamic::type_within(ty, name), input, depth + 1)?,
                );
            }
            Ok(Value::Map(members))
        }
        _ => bail!("a dynamic value has an invalid type"),
    }
}

fn read_number(marker: Marker, input: &mut &[u8]) -> Result<Number> {
    let float = match marker {
        Marker::F32 => f64::from(get::read_f32(input)?),
        Marker::F64 => get::read_f64(input)?,
        Marker::U64 => return Ok(get::read_u64(input)?.into()),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            return read_str(input)?.parse();
        }
        _ => return Ok(get::read_int::<i64, _>(input)?.into()),
    };
    Number::from_f64(float).ok_or_else(|| mismatch(&Type::Number, "NaN"))
}

fn read_str<'a>(input: &mut &'a [u8]) -> Result<&'a str> {
    let length = get::read_str_len(input)?;
    Ok(str::from_utf8(take(input, length)?)?)
}

fn take<'a>(input: &mut &'a [u8], length: u32) -> Result<&'a [u8]> {
    input.split_off(..length as usize).ok_or_else(cut_short)
}

fn cut_short() -> Error {
    Error::new("the value is cut short")
}

fn write(value: &Value, out: &mut ByteBuf) -> Result<()> {
    match value {
        Value::Null => put::write_nil(out)?,
        Value::Typed(typed) => {
            put::write_array_len(out, 2)?;
            put::write_bin(out, typed.ty.as_bytes())?;
            write(&typed.value, out)?;
        }
        Value::Unknown => out.as_mut_vec().extend(UNKNOWN),
        Value::Bool(flag) => put::write_bool(out, *flag)?,
        Value::Number(Number(Repr::Int(int))) => drop(put::write_sint(out, *int)?),
        Value::Number(Number(Repr::Float(bits))) => put::write_f64(out, f64::from_bits(*bits))?,
        Value::Number(Number(Repr::Text(text))) | Value::String(text) => put::write_str(out, text)?,
        Value::List(elements) => {
            put::write_array_len(out, elements.len() as u32)?;
            elements.iter().try_for_each(|element| write(element, out))?;
        }
        Value::Map(entries) => {
            put::write_map_len(out, entries.len() as u32)?;
            for (key, entry) in entries {
                put::write_str(out, key)?;
                write(entry, out)?;
            }
        }
    }
    Ok(())
}
