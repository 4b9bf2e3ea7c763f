//! The provider service: each method unpacks a request, runs it as a call and packs the reply.

use std::sync::Arc;
use std::time::Duration;

use interlock_core::write_only;
use interlock_proto::tfplugin6::*;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_stream::wrappers::{ReceiverStream, UnboundedReceiverStream};
use tonic::{Request, Response, Status};

use super::calls::Calls;
use super::catalog::{Catalog, Shape, Validated};
use super::configure::{Configured, configure, settings};
use super::functions::AnyFunction;
use super::{actions, lists, wire};
use crate::lifecycle::IMPORTING;
use crate::owner::Caller;
use crate::{Config, Provider, Value, bail};

const LEFTOVER_LIMIT: Duration = Duration::from_secs(10);

/// An ephemeral resource that is open, as the request that closes it.
type Opened = close_ephemeral_resource::Request;

type Answer<T> = Result<Response<T>, Status>;

pub struct Service<P> {
    calls: Arc<Calls>,
    catalog: Arc<Catalog<P>>,
    settings: Arc<Shape>,
    /// Replaced whole, since `-debug` configures one process many times.
    provider: Mutex<Arc<Configured<P>>>,
    still_open: Mutex<Vec<Opened>>,
}

impl<P: Provider> Service<P> {
    pub fn new(calls: Arc<Calls>) -> Self {
        Self {
            calls,
            catalog: Arc::new(Catalog::build()),
            settings: Arc::new(Shape::new(settings::<P>)),
            provider: Mutex::new(Arc::new(Configured::Not)),
            still_open: Mutex::default(),
        }
    }

    /// Drops the provider too, which the exit of the process would not wait for.
    pub async fn wind_up(self: &Arc<Self>) {
        self.close_leftovers().await;
        self.calls.drain().await;
        self.calls.end_run();
        let provider = std::mem::replace(&mut *self.provider.lock(), Arc::new(Configured::Not));
        drop(provider);
    }

    /// After Ctrl-C the CLIs shut a provider down without closing its ephemeral resources.
    async fn close_leftovers(self: &Arc<Self>) {
        let leftovers = std::mem::take(&mut *self.still_open.lock());
        let close = |opened| {
            let service = Arc::clone(self);
            async move {
                provider_server::Provider::close_ephemeral_resource(&*service, Request::new(opened))
                    .await
            }
        };
        let closing: JoinSet<_> = leftovers.into_iter().map(close).collect();
        _ = tokio::time::timeout(LEFTOVER_LIMIT, closing.join_all()).await;
    }

    /// Says whether it was open. Private data names one opening, since it holds the result.
    fn forget_open(&self, opened: &Opened) -> bool {
        let mut still_open = self.still_open.lock();
        still_open
            .iter()
            .position(|open| open == opened)
            .map(|index| still_open.swap_remove(index))
            .is_some()
    }

    fn provider(&self) -> Arc<Configured<P>> {
        Arc::clone(&self.provider.lock())
    }

    async fn validate<T: Validated + ?Sized + 'static>(
        &self,
        rpc: &'static str,
        type_name: &str,
        found: crate::Result<Arc<T>>,
        config: Option<DynamicValue>,
    ) -> Vec<Diagnostic> {
        let call = self.calls.run(rpc, type_name, Vec::new(), async move |cx| {
            let found = found?;
            let config = found.shape().decode_block(config.as_ref(), &cx)?;
            if found.shape().check(&config, &cx) { found.validate(config, &cx) } else { Ok(()) }
        });
        call.await.diagnostics
    }

    fn needs_legacy_rules(&self, type_name: &str, planned: Option<&Value>) -> bool {
        let resource = self.catalog.resources.get(type_name);
        resource
            .is_some_and(|resource| resource.needs_legacy_rules(planned.unwrap_or(&Value::Null)))
    }

    /// The state that a failed apply leaves.
    fn checkpointed(
        &self,
        type_name: &str,
        checkpoint: Value,
        plan: Option<&DynamicValue>,
    ) -> Option<DynamicValue> {
        let resource = self.catalog.resources.get(type_name)?;
        let planned = wire::decode(resource.shape().ty(), plan).unwrap_or_default();
        wire::value(&resource.redacted(checkpoint, &planned))
    }
}

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    async fn get_provider_schema(
        &self,
        _: Request<get_provider_schema::Request>,
    ) -> Answer<get_provider_schema::Response> {
        let catalog = Arc::clone(&self.catalog);
        let settings = Arc::clone(&self.settings);
        let call = self.calls.run("GetProviderSchema", "", Vec::new(), async move |_| {
            super::audit::audit(&catalog, &settings)?;
            Ok(catalog.schemas(&settings))
        });
        let outcome = call.await;
        let diagnostics = outcome.diagnostics;
        Ok(Response::new(get_provider_schema::Response {
            diagnostics,
            ..outcome.output.unwrap_or_default()
        }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<validate_provider_config::Request>,
    ) -> Answer<validate_provider_config::Response> {
        let request = request.into_inner();
        let shape = Arc::clone(&self.settings);
        let call = self.calls.run("ValidateProviderConfig", "", Vec::new(), async move |cx| {
            let config = shape.decode(request.config.as_ref(), &cx)?;
            if shape.check(&config, &cx) { P::validate(&Config::new(config), &cx) } else { Ok(()) }
        });
        Ok(Response::new(validate_provider_config::Response {
            diagnostics: call.await.diagnostics,
        }))
    }

    async fn configure_provider(
        &self,
        request: Request<configure_provider::Request>,
    ) -> Answer<configure_provider::Response> {
        let request = request.into_inner();
        let shape = Arc::clone(&self.settings);
        self.calls.begin_run();
        let call = self.calls.run("ConfigureProvider", "", Vec::new(), async move |cx| {
            cx.set_cli_version(request.terraform_version);
            configure(&shape, shape.decode(request.config.as_ref(), &cx)?, Caller::Cli, cx).await
        });
        let outcome = call.await;
        *self.provider.lock() = Arc::new(outcome.output.unwrap_or(Configured::Not));
        Ok(Response::new(configure_provider::Response { diagnostics: outcome.diagnostics }))
    }

    async fn stop_provider(
        &self,
        _: Request<stop_provider::Request>,
    ) -> Answer<stop_provider::Response> {
        self.calls.halt().cancel();
        self.calls.stop();
        Ok(Response::new(stop_provider::Response {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<validate_resource_config::Request>,
    ) -> Answer<validate_resource_config::Response> {
        let validate_resource_config::Request { type_name, config, client_capabilities } =
            request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let call =
            self.calls.run("ValidateResourceConfig", &type_name, Vec::new(), async move |cx| {
                let resource = resource?;
                let config = resource.shape().decode(config.as_ref(), &cx)?;
                if !client_capabilities.is_some_and(|client| client.write_only_attributes_allowed)
                    && let Some(name) = write_only::first_set(resource.shape().ty(), &config)
                {
                    bail!(
                        "`{name}` is write-only, which needs Terraform or OpenTofu 1.11 or later"
                    );
                }
                if resource.shape().check(&config, &cx) {
                    resource.validate(config, &cx)
                } else {
                    Ok(())
                }
            });
        Ok(Response::new(validate_resource_config::Response {
            diagnostics: call.await.diagnostics,
        }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<upgrade_resource_state::Request>,
    ) -> Answer<upgrade_resource_state::Response> {
        let upgrade_resource_state::Request { type_name, version, raw_state } =
            request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let call =
            self.calls.run("UpgradeResourceState", &type_name, Vec::new(), async move |cx| {
                let resource = resource?;
                let state = resource.upgrade(version, &raw_state.unwrap_or_default().json)?;
                // Without a refresh, this is all that the provider hears of a tainted object.
                if let Some(name) = resource.name(&state) {
                    cx.run().names.note_stored(&name);
                }
                Ok(state)
            });
        let outcome = call.await;
        let upgraded_state = outcome.output.as_ref().and_then(wire::value);
        Ok(Response::new(upgrade_resource_state::Response {
            upgraded_state,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn move_resource_state(
        &self,
        request: Request<move_resource_state::Request>,
    ) -> Answer<move_resource_state::Response> {
        let move_resource_state::Request {
            source_type_name: from,
            source_schema_version: version,
            source_state,
            target_type_name,
            source_private,
        } = request.into_inner();
        let resource = self.catalog.resources.find(&target_type_name);
        let is_same_type = from == target_type_name;
        let call = self.calls.run(
            "MoveResourceState",
            &target_type_name,
            source_private,
            async move |_| {
                let stored = source_state.unwrap_or_default().json;
                if is_same_type {
                    resource?.upgrade(version, &stored)
                } else {
                    resource?.take_over(&from, version, &stored)
                }
            },
        );
        let outcome = call.await;
        let target_state = outcome.output.as_ref().and_then(wire::value);
        Ok(Response::new(move_resource_state::Response {
            target_state,
            diagnostics: outcome.diagnostics,
            target_private: outcome.private,
        }))
    }

    async fn read_resource(
        &self,
        request: Request<read_resource::Request>,
    ) -> Answer<read_resource::Response> {
        let read_resource::Request {
            type_name,
            current_state,
            private,
            provider_meta,
            current_identity,
        } = request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let provider = self.provider();
        let identity = self.catalog.identities.get(&type_name);
        let unchanged = (current_state.clone(), current_identity);
        let catalog = Arc::clone(&self.catalog);
        let call = self.calls.run("ReadResource", &type_name, private, async move |cx| {
            let resource = resource?;
            catalog.receive_meta(provider_meta.as_ref(), &cx)?;
            let state = resource.shape().decode(current_state.as_ref(), &cx)?;
            let state = resource.refresh(state, &provider, &cx).await?;
            Ok((wire::value(&state), identity.and_then(|identity| identity.of(&state))))
        });
        let outcome = call.await;
        let (new_state, new_identity) = outcome.output.unwrap_or(unchanged);
        Ok(Response::new(read_resource::Response {
            new_state,
            new_identity,
            diagnostics: outcome.diagnostics,
            private: outcome.private,
        }))
    }

    async fn plan_resource_change(
        &self,
        request: Request<plan_resource_change::Request>,
    ) -> Answer<plan_resource_change::Response> {
        let plan_resource_change::Request {
            type_name,
            prior_state,
            config,
            prior_private,
            provider_meta,
            prior_identity,
        } = request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let provider = self.provider();
        // When it plans a replacement, the CLI sends the old object's identity beside a null state.
        let planned_identity =
            if prior_state == wire::value(&Value::Null) { None } else { prior_identity };
        let catalog = Arc::clone(&self.catalog);
        let call =
            self.calls.run("PlanResourceChange", &type_name, prior_private, async move |cx| {
                let resource = resource?;
                catalog.receive_meta(provider_meta.as_ref(), &cx)?;
                let prior = resource.shape().decode(prior_state.as_ref(), &cx)?;
                let config = resource.shape().decode(config.as_ref(), &cx)?;
                resource.plan_change(&prior, config, &provider, &cx).await
            });
        let outcome = call.await;
        let planned = outcome.output.as_ref();
        let legacy_type_system = self.needs_legacy_rules(&type_name, planned.map(|p| &p.value));
        Ok(Response::new(plan_resource_change::Response {
            planned_state: planned.and_then(|planned| wire::value(&planned.value)),
            requires_replace: planned.iter().flat_map(|p| &p.replace).map(wire::path).collect(),
            planned_private: outcome.private,
            planned_identity,
            diagnostics: outcome.diagnostics,
            legacy_type_system,
        }))
    }

    async fn apply_resource_change(
        &self,
        request: Request<apply_resource_change::Request>,
    ) -> Answer<apply_resource_change::Response> {
        let apply_resource_change::Request {
            type_name,
            prior_state,
            planned_state,
            config,
            planned_private,
            provider_meta,
            planned_identity,
        } = request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let provider = self.provider();
        let identity = self.catalog.identities.get(&type_name);
        let unchanged = prior_state.clone();
        let plan = planned_state.clone();
        let halt = self.calls.halt();
        let catalog = Arc::clone(&self.catalog);
        let call =
            self.calls.run("ApplyResourceChange", &type_name, planned_private, async move |cx| {
                let resource = resource?;
                catalog.receive_meta(provider_meta.as_ref(), &cx)?;
                let prior = resource.shape().decode(prior_state.as_ref(), &cx)?;
                let prior = resource.unredacted(&prior);
                let shown = resource.shape().decode(planned_state.as_ref(), &cx)?;
                let mut planned = resource.unredacted(&shown);
                let config = resource.shape().decode(config.as_ref(), &cx)?;
                write_only::fill(resource.shape().ty(), &config, &mut planned);
                let applied =
                    resource.apply_change((&prior, &planned), provider.get()?, &halt, &cx).await?;
                let state = resource.redacted(resource.normalize(&planned, applied, &cx), &shown);
                Ok((wire::value(&state), identity.and_then(|identity| identity.of(&state))))
            });
        let outcome = call.await;
        let (new_state, new_identity) = match (outcome.output, outcome.checkpoint) {
            (Some(applied), _) => applied,
            (None, Some(checkpoint)) => {
                (self.checkpointed(&type_name, checkpoint, plan.as_ref()), planned_identity)
            }
            (None, None) => (unchanged, planned_identity),
        };
        let departs =
            self.catalog.resources.get(&type_name).is_some_and(|it| it.departs_from_plan());
        Ok(Response::new(apply_resource_change::Response {
            new_state,
            new_identity,
            private: outcome.private,
            diagnostics: outcome.diagnostics,
            legacy_type_system: departs || self.needs_legacy_rules(&type_name, None),
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<import_resource_state::Request>,
    ) -> Answer<import_resource_state::Response> {
        let import_resource_state::Request { type_name, id, identity: given } =
            request.into_inner();
        let resource = self.catalog.resources.find(&type_name);
        let provider = self.provider();
        let identity = self.catalog.identities.find(&type_name);
        let call = self.calls.run("ImportResourceState", &type_name, Vec::new(), async move |cx| {
            let resource = resource?;
            cx.set_private(IMPORTING, &true)?;
            let found = match (given, &identity) {
                (Some(given), _) => identity.clone()?.import(&given, provider.get()?, &cx).await?,
                (None, Ok(identity)) if !identity.formats().is_empty() => {
                    identity.import_by_id(&id, provider.get()?, &cx).await?
                }
                (None, _) => resource.import(&id, provider.get()?, &cx).await?,
            };
            let state =
                resource.redacted(resource.normalize(&Value::Null, found, &cx), &Value::Null);
            Ok((wire::value(&state), identity.ok().and_then(|identity| identity.of(&state))))
        });
        let outcome = call.await;
        let private = outcome.private;
        let imported = outcome.output.map(|(state, identity)| {
            import_resource_state::ImportedResource { type_name, state, private, identity }
        });
        let imported_resources = imported.into_iter().collect();
        Ok(Response::new(import_resource_state::Response {
            imported_resources,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<get_resource_identity_schemas::Request>,
    ) -> Answer<get_resource_identity_schemas::Response> {
        let identity_schemas = self.catalog.identities.schemas(|identity| identity.schema());
        Ok(Response::new(get_resource_identity_schemas::Response { identity_schemas }))
    }

    /// An identity is derived from state, so an old one is dropped and the next read gives the new.
    async fn upgrade_resource_identity(
        &self,
        _: Request<upgrade_resource_identity::Request>,
    ) -> Answer<upgrade_resource_identity::Response> {
        let upgraded_identity =
            Some(ResourceIdentityData { identity_data: wire::value(&Value::Null) });
        Ok(Response::new(upgrade_resource_identity::Response { upgraded_identity }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<validate_data_resource_config::Request>,
    ) -> Answer<validate_data_resource_config::Response> {
        let validate_data_resource_config::Request { type_name, config } = request.into_inner();
        let source = self.catalog.data_sources.find(&type_name);
        let diagnostics =
            self.validate("ValidateDataResourceConfig", &type_name, source, config).await;
        Ok(Response::new(validate_data_resource_config::Response { diagnostics }))
    }

    async fn read_data_source(
        &self,
        request: Request<read_data_source::Request>,
    ) -> Answer<read_data_source::Response> {
        let read_data_source::Request { type_name, config, provider_meta } = request.into_inner();
        let source = self.catalog.data_sources.find(&type_name);
        let provider = self.provider();
        let catalog = Arc::clone(&self.catalog);
        let call = self.calls.run("ReadDataSource", &type_name, Vec::new(), async move |cx| {
            let source = source?;
            catalog.receive_meta(provider_meta.as_ref(), &cx)?;
            source.read(&source.shape().decode(config.as_ref(), &cx)?, provider.get()?, &cx).await
        });
        let outcome = call.await;
        let state = outcome.output.as_ref().and_then(wire::value);
        Ok(Response::new(read_data_source::Response { state, diagnostics: outcome.diagnostics }))
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<validate_ephemeral_resource_config::Request>,
    ) -> Answer<validate_ephemeral_resource_config::Response> {
        let validate_ephemeral_resource_config::Request { type_name, config } =
            request.into_inner();
        let ephemeral = self.catalog.ephemerals.find(&type_name);
        let diagnostics =
            self.validate("ValidateEphemeralResourceConfig", &type_name, ephemeral, config).await;
        Ok(Response::new(validate_ephemeral_resource_config::Response { diagnostics }))
    }

    async fn open_ephemeral_resource(
        &self,
        request: Request<open_ephemeral_resource::Request>,
    ) -> Answer<open_ephemeral_resource::Response> {
        let open_ephemeral_resource::Request { type_name, config } = request.into_inner();
        let ephemeral = self.catalog.ephemerals.find(&type_name);
        let provider = self.provider();
        let call =
            self.calls.run("OpenEphemeralResource", &type_name, Vec::new(), async move |cx| {
                let ephemeral = ephemeral?;
                let config = ephemeral.shape().decode(config.as_ref(), &cx)?;
                ephemeral.open(&config, provider.get()?, &cx).await
            });
        let outcome = call.await;
        if outcome.output.is_some() {
            self.still_open.lock().push(Opened { type_name, private: outcome.private.clone() });
        }
        Ok(Response::new(open_ephemeral_resource::Response {
            result: outcome.output.as_ref().and_then(wire::value),
            renew_at: outcome.renew_at.map(wire::timestamp),
            private: outcome.private,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn renew_ephemeral_resource(
        &self,
        request: Request<renew_ephemeral_resource::Request>,
    ) -> Answer<renew_ephemeral_resource::Response> {
        let renew_ephemeral_resource::Request { type_name, private } = request.into_inner();
        let opened = Opened { type_name: type_name.clone(), private: private.clone() };
        let ephemeral = self.catalog.ephemerals.find(&type_name);
        let provider = self.provider();
        let call = self.calls.run("RenewEphemeralResource", &type_name, private, async move |cx| {
            ephemeral?.renew(provider.get()?, &cx).await
        });
        let outcome = call.await;
        if self.forget_open(&opened) {
            self.still_open.lock().push(Opened { type_name, private: outcome.private.clone() });
        }
        let renew_at = outcome.renew_at.map(wire::timestamp);
        Ok(Response::new(renew_ephemeral_resource::Response {
            renew_at,
            private: outcome.private,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn close_ephemeral_resource(
        &self,
        request: Request<close_ephemeral_resource::Request>,
    ) -> Answer<close_ephemeral_resource::Response> {
        self.forget_open(request.get_ref());
        let close_ephemeral_resource::Request { type_name, private } = request.into_inner();
        let ephemeral = self.catalog.ephemerals.find(&type_name);
        let provider = self.provider();
        let call = self.calls.run("CloseEphemeralResource", &type_name, private, async move |cx| {
            ephemeral?.close(provider.get()?, &cx).await
        });
        Ok(Response::new(close_ephemeral_resource::Response {
            diagnostics: call.await.diagnostics,
        }))
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<validate_list_resource_config::Request>,
    ) -> Answer<validate_list_resource_config::Response> {
        let validate_list_resource_config::Request { type_name, config } = request.into_inner();
        let list = self.catalog.lists.find(&type_name);
        let diagnostics =
            self.validate("ValidateListResourceConfig", &type_name, list, config).await;
        Ok(Response::new(validate_list_resource_config::Response { diagnostics }))
    }

    type ListResourceStream = ReceiverStream<Result<list_resource::Event, Status>>;

    async fn list_resource(
        &self,
        request: Request<list_resource::Request>,
    ) -> Answer<Self::ListResourceStream> {
        let calls = Arc::clone(&self.calls);
        let catalog = Arc::clone(&self.catalog);
        Ok(Response::new(lists::stream(calls, catalog, self.provider(), request.into_inner())))
    }

    async fn validate_action_config(
        &self,
        request: Request<validate_action_config::Request>,
    ) -> Answer<validate_action_config::Response> {
        let validate_action_config::Request { action_type, config } = request.into_inner();
        let action = self.catalog.actions.find(&action_type);
        let diagnostics = self.validate("ValidateActionConfig", &action_type, action, config).await;
        Ok(Response::new(validate_action_config::Response { diagnostics }))
    }

    /// An action has no plan of its own, but more of its configuration is known by now.
    async fn plan_action(
        &self,
        request: Request<plan_action::Request>,
    ) -> Answer<plan_action::Response> {
        let plan_action::Request { action_type, config } = request.into_inner();
        let action = self.catalog.actions.find(&action_type);
        let mut diagnostics = self.validate("PlanAction", &action_type, action, config).await;
        diagnostics.retain(|it| it.severity() == diagnostic::Severity::Error);
        Ok(Response::new(plan_action::Response { diagnostics }))
    }

    type InvokeActionStream = UnboundedReceiverStream<Result<invoke_action::Event, Status>>;

    async fn invoke_action(
        &self,
        request: Request<invoke_action::Request>,
    ) -> Answer<Self::InvokeActionStream> {
        let request = request.into_inner();
        let action = self.catalog.actions.find(&request.action_type);
        Ok(Response::new(actions::stream(
            Arc::clone(&self.calls),
            action,
            self.provider(),
            request,
        )))
    }

    async fn get_functions(
        &self,
        _: Request<get_functions::Request>,
    ) -> Answer<get_functions::Response> {
        let functions = self.catalog.functions.schemas(AnyFunction::signature);
        Ok(Response::new(get_functions::Response { functions }))
    }

    async fn call_function(
        &self,
        request: Request<call_function::Request>,
    ) -> Answer<call_function::Response> {
        let call_function::Request { name, arguments } = request.into_inner();
        let function = self.catalog.functions.find(&name);
        let called = function.clone();
        let call = self
            .calls
            .run("CallFunction", &name, Vec::new(), async move |cx| called?.call(&arguments, &cx));
        let outcome = call.await;
        // A function has room for one error, and for no warning.
        let first =
            outcome.diagnostics.iter().find(|d| d.severity() == diagnostic::Severity::Error);
        let error = first.map(|first| FunctionError {
            // The CLI adds a full stop.
            text: [first.summary.as_str(), &first.detail]
                .join(". ")
                .trim_end_matches(['.', ' '])
                .into(),
            function_argument: function.ok().and_then(|function| function.argument(first)),
        });
        let result = outcome.output.flatten().and_then(|value| wire::value(&value));
        Ok(Response::new(call_function::Response { result, error }))
    }
}
