//! The shape of a JSON answer. Only shapes that are safe to send can be built: a `pattern`, a
//! large bound or an empty `enum` crashes Ollama's runner or yields invalid JSON.

use serde_json::{Map, Value, json};

use crate::base::redact::{Redacted, redact};

const LARGEST_SAFE_BOUND: usize = 1999;
/// Longer lists of choices are ids, which the prompt has already shown.
const MOST_CHOICES_DESCRIBED: usize = 12;

#[derive(Debug, Clone)]
pub struct Schema(Shape);

#[derive(Debug, Clone)]
enum Shape {
    Boolean,
    Text,
    OneOf(Vec<Redacted>),
    List(Box<Schema>, usize),
    Object(Vec<(&'static str, Schema)>),
}

impl Schema {
    pub fn boolean() -> Self {
        Self(Shape::Boolean)
    }

    pub fn text() -> Self {
        Self(Shape::Text)
    }

    /// With no choices, any text.
    pub fn one_of(choices: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let choices: Vec<_> = choices
            .into_iter()
            .map(|choice| redact(choice.as_ref()))
            .collect();
        if choices.is_empty() {
            return Self::text();
        }
        Self(Shape::OneOf(choices))
    }

    /// Up to `most` different items.
    pub fn list(item: Self, most: usize) -> Self {
        Self(Shape::List(Box::new(item), most.min(LARGEST_SAFE_BOUND)))
    }

    /// Every field is required, and the model writes them in this order.
    pub fn object(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self(Shape::Object(fields.into_iter().collect()))
    }

    pub(super) fn to_json(&self) -> Value {
        match &self.0 {
            Shape::Boolean => json!({"type": "boolean"}),
            Shape::Text => json!({"type": "string"}),
            Shape::OneOf(choices) => json!({"type": "string", "enum": choices}),
            Shape::List(item, most) => {
                json!({"type": "array", "items": item.to_json(), "maxItems": most})
            }
            Shape::Object(fields) => {
                let property = |(name, field): &(&str, Self)| ((*name).to_owned(), field.to_json());
                json!({
                    "type": "object",
                    "properties": fields.iter().map(property).collect::<Map<_, _>>(),
                    "required": fields.iter().map(|(name, _)| name).collect::<Vec<_>>(),
                    "additionalProperties": false,
                })
            }
        }
    }

    /// A sketch for the prompt, at a fraction of the schema's length.
    pub(super) fn describe(&self) -> Redacted {
        match &self.0 {
            Shape::Boolean => "true|false".into(),
            Shape::OneOf(choices) if choices.len() <= MOST_CHOICES_DESCRIBED => {
                Redacted::format("\"{}\"", &[&Redacted::join(choices, "\"|\"")])
            }
            // Not "...", which a small model copies.
            Shape::Text | Shape::OneOf(_) => "string".into(),
            Shape::List(item, most) => {
                Redacted::format("[up to {} of {}]", &[most, &item.describe()])
            }
            Shape::Object(fields) => {
                let describe = |(name, field): &(&'static str, Self)| {
                    Redacted::format("\"{}\": {}", &[name, &field.describe()])
                };
                Redacted::format(
                    "{{}}",
                    &[&Redacted::join(fields.iter().map(describe), ", ")],
                )
            }
        }
    }

    /// Finds the answer in a reply, which may wrap it in a code fence or a few words. The error
    /// completes "its reply …".
    pub(super) fn read(&self, reply: &str) -> Result<Value, String> {
        let opening = if matches!(self.0, Shape::List(..)) {
            '['
        } else {
            '{'
        };
        let json = reply.find(opening).map_or(reply, |start| &reply[start..]);
        match serde_json::Deserializer::from_str(json).into_iter().next() {
            Some(Ok(value)) => self.conform(value, "the answer"),
            _ => Err("was not JSON".to_owned()),
        }
    }

    /// Checks a value, and drops what is merely too much: unknown fields, repeated and surplus items.
    fn conform(&self, value: Value, name: &str) -> Result<Value, String> {
        match (&self.0, value) {
            (Shape::Boolean, value @ Value::Bool(_)) | (Shape::Text, value @ Value::String(_)) => {
                Ok(value)
            }
            (Shape::OneOf(choices), Value::String(text)) => {
                let exact = choices.iter().find(|choice| choice.as_str() == text);
                let loose = || {
                    choices
                        .iter()
                        .find(|choice| choice.eq_ignore_ascii_case(text.trim()))
                };
                let choice = exact.or_else(loose).map(|choice| json!(choice));
                choice.ok_or_else(|| format!("gave {name} a value that was not offered"))
            }
            (Shape::List(item, most), Value::Array(offered)) => {
                let mut items = Vec::new();
                for offer in offered {
                    let offer = item.conform(offer, name)?;
                    if items.len() < *most && !items.contains(&offer) {
                        items.push(offer);
                    }
                }
                Ok(Value::Array(items))
            }
            (Shape::Object(fields), Value::Object(mut offered)) => {
                let conform = |(key, field): &(&str, Self)| {
                    let name = format!("'{key}'");
                    let offer = offered
                        .remove(*key)
                        .ok_or_else(|| format!("lacked {name}"))?;
                    Ok(((*key).to_owned(), field.conform(offer, &name)?))
                };
                fields
                    .iter()
                    .map(conform)
                    .collect::<Result<_, _>>()
                    .map(Value::Object)
            }
            _ => Err(format!("gave {name} the wrong type")),
        }
    }
}
