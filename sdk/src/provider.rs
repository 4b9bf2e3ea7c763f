//! The provider: configured once, then shared by every call.

use crate::ownership::Stamped;
use crate::switching::Upstream;
use crate::{Catalog, Config, Cx, Model, Result, bail};

/// A configured provider.
///
/// Calls get it by `&`, on many threads at once. State that must change goes in a
/// [`Guarded`](crate::Guarded), a [`Lazy`](crate::Lazy) or [`Batches`](crate::Batches).
/// It is dropped when the CLI shuts the plugin down, so `Drop` can remove temporary files.
///
/// ```
/// use interlock::{Catalog, Cx, Model, Provider, Result};
///
/// /// Manages notes.
/// #[derive(Model)]
/// struct Settings {
///     /// The service's address.
///     #[tf(env = "NOTES_URL", default = "https://notes.example.com")]
///     url: String,
/// }
///
/// struct Notes {
///     url: String,
///     user_agent: String,
/// }
///
/// impl Provider for Notes {
///     type Config = Settings;
///     const TYPE_NAME: &str = "notes";
///
///     fn register(_catalog: &mut Catalog<Self>) {}
///
///     async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
///         let user_agent = format!("Terraform/{}", cx.cli_version().unwrap_or_default());
///         Ok(Self { url: settings.url, user_agent })
///     }
/// }
///
/// interlock::check_catalog::<Notes>().unwrap();
/// ```
pub trait Provider: Sized + Send + Sync + 'static {
    /// The `provider` block. An argument that may depend on other resources is a
    /// [`Maybe`](crate::Maybe), and the provider decides what its being unknown means. While any
    /// other argument is unknown, plans run only
    /// [`plan_offline`](crate::Resource::plan_offline) and state is not refreshed.
    type Config: Model;

    /// The last part of the provider's address, and the prefix of its types.
    const TYPE_NAME: &'static str;

    /// The provider that this one replaces, if any.
    const UPSTREAM: Option<Upstream> = None;

    /// Lists the provider's types.
    fn register(catalog: &mut Catalog<Self>);

    /// Checks arguments against each other, before variables and defaults are filled in.
    fn validate(_config: &Config<Self::Config>, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// Builds the provider. Leave the network alone until a resource needs it.
    fn configure(config: Self::Config, cx: &Cx) -> impl Future<Output = Result<Self>> + Send;

    /// For the `leftovers` command: every stamped object that no create would resume, in the order
    /// in which they can be freed.
    fn stamped(&self, _cx: &Cx) -> impl Future<Output = Result<Vec<Stamped>>> + Send {
        async { bail!("This provider's objects have names, so the next apply resumes them") }
    }

    /// Deletes one of [`stamped`](Self::stamped), if it still has its stamp.
    fn free(&self, object: &Stamped, _cx: &Cx) -> impl Future<Output = Result<()>> + Send {
        async { bail!("This provider cannot free {}", object.id) }
    }
}
