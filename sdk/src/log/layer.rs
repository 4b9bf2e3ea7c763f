//! Writes one JSON object per event to stderr.

use std::fmt::Debug;
use std::io::Write;
use std::sync::Arc;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::Masker;

/// The CLI splits lines of 64 KiB and shows the halves raw.
const MAX_LINE_BYTES: usize = 60 * 1024;

/// Libraries whose chatter holds raw frames and headers. Only their warnings pass.
const TRANSPORTS: [&str; 11] = [
    "kube_client",
    "tokio_tungstenite",
    "tungstenite",
    "h2",
    "hyper",
    "hyper_util",
    "reqwest",
    "rustls",
    "rustls_platform_verifier",
    "tonic",
    "tower",
];

pub struct JsonLines {
    pub provider: &'static str,
    pub level: LevelFilter,
    pub masker: Arc<Masker>,
}

/// A span's fields are fixed when it opens, so no call can change another's context.
#[derive(Default)]
struct Fields(Vec<(&'static str, String)>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.push((field.name(), value.to_owned()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.0.push((field.name(), format!("{value:?}")));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for JsonLines {
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        let library = metadata.target().split("::").next().unwrap_or_default();
        *metadata.level() <= self.level
            && (*metadata.level() <= Level::WARN || !TRANSPORTS.contains(&library))
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut fields = Fields::default();
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            fields.0.extend(span.extensions().get::<Fields>().iter().flat_map(|f| f.0.clone()));
        }
        event.record(&mut fields);
        // A closed stderr means that the CLI has gone; there is nobody left to tell.
        _ = std::io::stderr()
            .lock()
            .write_all(self.line(*event.metadata().level(), fields).as_bytes());
    }
}

impl JsonLines {
    fn line(&self, level: Level, Fields(mut fields): Fields) -> String {
        // Masked before any cut, which could otherwise leave half a secret unrecognised.
        for (_, text) in &mut fields {
            *text = self.masker.mask(text);
        }
        let mut longest = MAX_LINE_BYTES;
        loop {
            let mut line = Map::from_iter([("@message".to_owned(), Value::from(""))]);
            for (name, text) in &fields {
                let name = if *name == "message" { "@message" } else { name };
                let kept = &text[..text.floor_char_boundary(longest)];
                let ellipsis = if kept.len() < text.len() { " [cut]" } else { "" };
                line.insert(name.to_owned(), format!("{kept}{ellipsis}").into());
            }
            line.insert("@level".to_owned(), level.as_str().to_ascii_lowercase().into());
            line.insert("@module".to_owned(), self.provider.into());
            line.insert("sdk".to_owned(), super::SDK.into());
            // The CLI recognises exactly six fractional digits.
            line.insert("@timestamp".to_owned(), format!("{:.6}", jiff::Timestamp::now()).into());
            let line = format!("{}\n", Value::Object(line));
            if line.len() <= MAX_LINE_BYTES || longest == 0 {
                return line;
            }
            longest /= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_masked_then_cut_and_stays_json() {
        let logger = JsonLines { provider: "p", level: LevelFilter::TRACE, masker: Arc::default() };
        logger.masker.add("correct horse", crate::log::Kind::Credential);
        let fields =
            vec![("message", "hi".to_owned()), ("body", "é\"correct horse".repeat(20_000))];
        let line = logger.line(Level::WARN, Fields(fields));

        assert!(line.len() < 64 * 1024 && !line.contains("corr"));
        let line: Value = serde_json::from_str(&line).unwrap();
        assert_eq!((&line["@message"], &line["@level"]), (&"hi".into(), &"warn".into()));
        assert!(line["body"].as_str().unwrap().ends_with(" [cut]"));
        assert_eq!(line["@timestamp"].as_str().unwrap().len(), "2026-01-02T03:04:05.000006Z".len());
    }
}
