//! `tracing` to the CLI's JSON log lines, with secrets masked.

mod layer;
mod mask;
mod unescape;

use std::sync::Arc;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

use layer::JsonLines;
pub(crate) use mask::Masker;

/// Installs the logger at the level that the CLI will show. With logging off, every
/// `tracing` call is one comparison.
pub(crate) fn install(provider: &'static str, masker: Arc<Masker>) {
    let setting = ["TF_LOG_PROVIDER", "TF_LOG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    // Like the CLI, take any other word (`JSON`, `1`) for `trace`.
    let named = |text: String| text.parse().ok().filter(|_| text.len() > 1);
    let level = setting.map_or(LevelFilter::OFF, |text| named(text).unwrap_or(LevelFilter::TRACE));
    let subscriber = tracing_subscriber::registry().with(JsonLines { provider, level, masker });
    // It fails only if the provider installed a logger of its own, which then stays.
    _ = tracing::subscriber::set_global_default(subscriber);
}

/// Masks `text` from code that has no call at hand. The logger is reachable on every thread.
pub(crate) fn mask_from_now_on(text: &str) {
    tracing::dispatcher::get_default(|dispatcher| {
        if let Some(logger) = dispatcher.downcast_ref::<JsonLines>() {
            logger.masker.add(text);
        }
    });
}
