//! The provider service: each method unpacks a request, runs it as a call and packs the reply.

use std::sync::Arc;
use std::time::Duration;

use interlock_core::write_only;
use interlock_proto::tfplugin6::*;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tonic::{Request, Response, Status};

use super::calls::Calls;
use super::catalog::{Catalog, Shape};
use super::configure::{Configured, configure, settings};
use super::functions::AnyFunction;
use super::{import_id, wire};
use crate::lifecycle::IMPORTING;
use crate::owner::Caller;
use crate::{Config, Provider, Value, bail};

const LEFTOVER_LIMIT: Duration = Duration::from_secs(10);

type Answer<T> = Result<Response<T>, Status>;

pub struct Service<P> {
    calls: Arc<Calls>,
    catalog: Arc<Catalog<P>>,
    settings: Arc<Shape>,
    /// Replaced whole, since `-debug` configures one process many times.
    provider: Mutex<Arc<Configured<P>>>,
    still_open: Mutex<Vec<OpenedRequest>>,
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
    fn forget_open(&self, opened: &OpenedRequest) -> bool {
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

fn schemas<P>(catalog: &Catalog<P>, settings: &Shape) -> SchemaReply {
    let Catalog { resources, identities, data_sources, ephemerals, functions, .. } = catalog;
    let mut resource_schemas = resources.schemas(|r| wire::schema(r.shape().ty(), r.version()));
    for (name, identity) in identities.iter() {
        if let Some(sentence) = import_id::describe(identity.formats())
            && let Some(block) = resource_schemas.get_mut(name).and_then(|it| it.block.as_mut())
        {
            block.description += &format!("\n\n{sentence}");
        }
    }
    SchemaReply {
        provider: Some(wire::provider_schema(settings.ty())),
        resource_schemas,
        data_source_schemas: data_sources.schemas(|d| wire::stateless_schema(d.shape().ty())),
        ephemeral_resource_schemas: ephemerals.schemas(|e| wire::stateless_schema(e.shape().ty())),
        functions: functions.schemas(AnyFunction::signature),
        diagnostics: Vec::new(),
        server_capabilities: Some(ServerCapabilities {
            plan_destroy: true,
            get_provider_schema_optional: true,
            move_resource_state: true,
        }),
    }
}

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    async fn get_provider_schema(&self, _: Request<Nothing>) -> Answer<SchemaReply> {
        let (catalog, settings) = (Arc::clone(&self.catalog), Arc::clone(&self.settings));
        let call = self.calls.run("GetProviderSchema", "", Vec::new(), async move |_| {
            super::audit::audit(&catalog, &settings)?;
            Ok(schemas(&catalog, &settings))
        });
        let outcome = call.await;
        let diagnostics = outcome.diagnostics;
        Ok(Response::new(SchemaReply { diagnostics, ..outcome.output.unwrap_or_default() }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<ValidateProviderRequest>,
    ) -> Answer<ValidateProviderReply> {
        let (request, shape) = (request.into_inner(), Arc::clone(&self.settings));
        let call = self.calls.run("ValidateProviderConfig", "", Vec::new(), async move |cx| {
            let config = shape.decode(request.config.as_ref(), &cx)?;
            if shape.check(&config, &cx) { P::validate(&Config::new(config), &cx) } else { Ok(()) }
        });
        Ok(Response::new(ValidateProviderReply { diagnostics: call.await.diagnostics }))
    }

    async fn configure_provider(&self, request: Request<ConfigureRequest>) -> Answer<Findings> {
        let (request, shape) = (request.into_inner(), Arc::clone(&self.settings));
        self.calls.begin_run();
        let call = self.calls.run("ConfigureProvider", "", Vec::new(), async move |cx| {
            configure(&shape, shape.decode(request.config.as_ref(), &cx)?, Caller::Cli, cx).await
        });
        let outcome = call.await;
        *self.provider.lock() = Arc::new(outcome.output.unwrap_or(Configured::Not));
        Ok(Response::new(Findings { diagnostics: outcome.diagnostics }))
    }

    async fn stop_provider(&self, _: Request<Nothing>) -> Answer<Nothing> {
        self.calls.halt().cancel();
        self.calls.stop();
        Ok(Response::new(Nothing {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<ValidateResourceRequest>,
    ) -> Answer<Findings> {
        let ValidateResourceRequest { type_name, config, client_capabilities } =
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
        Ok(Response::new(Findings { diagnostics: call.await.diagnostics }))
    }

    async fn upgrade_resource_state(&self, request: Request<UpgradeRequest>) -> Answer<StateReply> {
        let UpgradeRequest { type_name, version, raw_state } = request.into_inner();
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
        let state = outcome.output.as_ref().and_then(wire::value);
        Ok(Response::new(StateReply { state, diagnostics: outcome.diagnostics }))
    }

    async fn move_resource_state(&self, request: Request<MoveRequest>) -> Answer<MoveReply> {
        let MoveRequest {
            source_type_name: from,
            source_schema_version: version,
            source_state,
            target_type_name,
            source_private,
        } = request.into_inner();
        let (resource, is_same_type) =
            (self.catalog.resources.find(&target_type_name), from == target_type_name);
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
        Ok(Response::new(MoveReply {
            target_state,
            diagnostics: outcome.diagnostics,
            target_private: outcome.private,
        }))
    }

    async fn read_resource(&self, request: Request<ReadRequest>) -> Answer<ReadReply> {
        let ReadRequest { type_name, current_state, private, current_identity } =
            request.into_inner();
        let (resource, provider) = (self.catalog.resources.find(&type_name), self.provider());
        let identity = self.catalog.identities.get(&type_name);
        let unchanged = (current_state.clone(), current_identity);
        let call = self.calls.run("ReadResource", &type_name, private, async move |cx| {
            let resource = resource?;
            let state = resource.shape().decode(current_state.as_ref(), &cx)?;
            let state = resource.refresh(state, &provider, &cx).await?;
            Ok((wire::value(&state), identity.and_then(|identity| identity.of(&state))))
        });
        let outcome = call.await;
        let (new_state, new_identity) = outcome.output.unwrap_or(unchanged);
        Ok(Response::new(ReadReply {
            new_state,
            new_identity,
            diagnostics: outcome.diagnostics,
            private: outcome.private,
        }))
    }

    async fn plan_resource_change(&self, request: Request<PlanRequest>) -> Answer<PlanReply> {
        let PlanRequest { type_name, prior_state, config, prior_private, prior_identity } =
            request.into_inner();
        let (resource, provider) = (self.catalog.resources.find(&type_name), self.provider());
        // When it plans a replacement, the CLI sends the old object's identity beside a null state.
        let planned_identity = prior_identity.filter(|_| prior_state != wire::value(&Value::Null));
        let call =
            self.calls.run("PlanResourceChange", &type_name, prior_private, async move |cx| {
                let resource = resource?;
                let prior = resource.shape().decode(prior_state.as_ref(), &cx)?;
                let config = resource.shape().decode(config.as_ref(), &cx)?;
                resource.plan_change(&prior, config, &provider, &cx).await
            });
        let outcome = call.await;
        let planned = outcome.output.as_ref();
        let legacy_type_system = self.needs_legacy_rules(&type_name, planned.map(|p| &p.value));
        Ok(Response::new(PlanReply {
            planned_state: planned.and_then(|planned| wire::value(&planned.value)),
            requires_replace: planned.iter().flat_map(|p| &p.replace).map(wire::path).collect(),
            planned_private: outcome.private,
            planned_identity,
            diagnostics: outcome.diagnostics,
            legacy_type_system,
        }))
    }

    async fn apply_resource_change(&self, request: Request<ApplyRequest>) -> Answer<ApplyReply> {
        let ApplyRequest {
            type_name,
            prior_state,
            planned_state,
            config,
            planned_private,
            planned_identity,
        } = request.into_inner();
        let (resource, provider) = (self.catalog.resources.find(&type_name), self.provider());
        let identity = self.catalog.identities.get(&type_name);
        let unchanged = prior_state.clone();
        let plan = planned_state.clone();
        let halt = self.calls.halt();
        let call =
            self.calls.run("ApplyResourceChange", &type_name, planned_private, async move |cx| {
                let resource = resource?;
                let prior = resource.shape().decode(prior_state.as_ref(), &cx)?;
                let prior = resource.unredacted(&prior);
                let shown = resource.shape().decode(planned_state.as_ref(), &cx)?;
                let mut planned = resource.unredacted(&shown);
                let config = resource.shape().decode(config.as_ref(), &cx)?;
                write_only::fill(resource.shape().ty(), &config, &mut planned);
                let applied =
                    resource.apply_change((&prior, &planned), provider.get()?, &halt, &cx).await?;
                let state = resource.redacted(resource.settle(&planned, applied, &cx), &shown);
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
        Ok(Response::new(ApplyReply {
            new_state,
            new_identity,
            private: outcome.private,
            diagnostics: outcome.diagnostics,
            legacy_type_system: departs || self.needs_legacy_rules(&type_name, None),
        }))
    }

    async fn import_resource_state(&self, request: Request<ImportRequest>) -> Answer<ImportReply> {
        let ImportRequest { type_name, id, identity: given } = request.into_inner();
        let (resource, provider) = (self.catalog.resources.find(&type_name), self.provider());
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
            let state = resource.redacted(resource.settle(&Value::Null, found, &cx), &Value::Null);
            Ok((wire::value(&state), identity.ok().and_then(|identity| identity.of(&state))))
        });
        let outcome = call.await;
        let private = outcome.private;
        let imported = outcome.output.map(|(state, identity)| ImportedResource {
            type_name,
            state,
            private,
            identity,
        });
        let imported_resources = imported.into_iter().collect();
        Ok(Response::new(ImportReply { imported_resources, diagnostics: outcome.diagnostics }))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<Nothing>,
    ) -> Answer<IdentitySchemasReply> {
        let identity_schemas = self.catalog.identities.schemas(|identity| identity.schema());
        Ok(Response::new(IdentitySchemasReply { identity_schemas }))
    }

    /// An identity is derived from state, so an old one is dropped and the next read gives the new.
    async fn upgrade_resource_identity(&self, _: Request<Nothing>) -> Answer<UpgradeIdentityReply> {
        let upgraded_identity = Some(IdentityData { value: wire::value(&Value::Null) });
        Ok(Response::new(UpgradeIdentityReply { upgraded_identity }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<ConfigRequest>,
    ) -> Answer<Findings> {
        let ConfigRequest { type_name, config } = request.into_inner();
        let source = self.catalog.data_sources.find(&type_name);
        let call =
            self.calls.run("ValidateDataResourceConfig", &type_name, Vec::new(), async move |cx| {
                let source = source?;
                let config = source.shape().decode(config.as_ref(), &cx)?;
                if source.shape().check(&config, &cx) {
                    source.validate(config, &cx)
                } else {
                    Ok(())
                }
            });
        Ok(Response::new(Findings { diagnostics: call.await.diagnostics }))
    }

    async fn read_data_source(&self, request: Request<ConfigRequest>) -> Answer<StateReply> {
        let ConfigRequest { type_name, config } = request.into_inner();
        let (source, provider) = (self.catalog.data_sources.find(&type_name), self.provider());
        let call = self.calls.run("ReadDataSource", &type_name, Vec::new(), async move |cx| {
            let source = source?;
            source.read(&source.shape().decode(config.as_ref(), &cx)?, provider.get()?, &cx).await
        });
        let outcome = call.await;
        let state = outcome.output.as_ref().and_then(wire::value);
        Ok(Response::new(StateReply { state, diagnostics: outcome.diagnostics }))
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<ConfigRequest>,
    ) -> Answer<Findings> {
        let ConfigRequest { type_name, config } = request.into_inner();
        let ephemeral = self.catalog.ephemerals.find(&type_name);
        let call = self.calls.run(
            "ValidateEphemeralResourceConfig",
            &type_name,
            Vec::new(),
            async move |cx| {
                let ephemeral = ephemeral?;
                let config = ephemeral.shape().decode(config.as_ref(), &cx)?;
                if ephemeral.shape().check(&config, &cx) {
                    ephemeral.validate(config, &cx)
                } else {
                    Ok(())
                }
            },
        );
        Ok(Response::new(Findings { diagnostics: call.await.diagnostics }))
    }

    async fn open_ephemeral_resource(&self, request: Request<ConfigRequest>) -> Answer<OpenReply> {
        let ConfigRequest { type_name, config } = request.into_inner();
        let (ephemeral, provider) = (self.catalog.ephemerals.find(&type_name), self.provider());
        let call =
            self.calls.run("OpenEphemeralResource", &type_name, Vec::new(), async move |cx| {
                let ephemeral = ephemeral?;
                let config = ephemeral.shape().decode(config.as_ref(), &cx)?;
                ephemeral.open(&config, provider.get()?, &cx).await
            });
        let outcome = call.await;
        if outcome.output.is_some() {
            self.still_open
                .lock()
                .push(OpenedRequest { type_name, private: outcome.private.clone() });
        }
        Ok(Response::new(OpenReply {
            result: outcome.output.as_ref().and_then(wire::value),
            renew_at: outcome.renew_at.map(wire::timestamp),
            private: outcome.private,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn renew_ephemeral_resource(
        &self,
        request: Request<OpenedRequest>,
    ) -> Answer<RenewReply> {
        let opened = request.into_inner();
        let OpenedRequest { type_name, private } = opened.clone();
        let (ephemeral, provider) = (self.catalog.ephemerals.find(&type_name), self.provider());
        let call = self.calls.run("RenewEphemeralResource", &type_name, private, async move |cx| {
            ephemeral?.renew(provider.get()?, &cx).await
        });
        let outcome = call.await;
        if self.forget_open(&opened) {
            self.still_open
                .lock()
                .push(OpenedRequest { type_name, private: outcome.private.clone() });
        }
        let renew_at = outcome.renew_at.map(wire::timestamp);
        Ok(Response::new(RenewReply {
            renew_at,
            private: outcome.private,
            diagnostics: outcome.diagnostics,
        }))
    }

    async fn close_ephemeral_resource(&self, request: Request<OpenedRequest>) -> Answer<Findings> {
        self.forget_open(request.get_ref());
        let OpenedRequest { type_name, private } = request.into_inner();
        let (ephemeral, provider) = (self.catalog.ephemerals.find(&type_name), self.provider());
        let call = self.calls.run("CloseEphemeralResource", &type_name, private, async move |cx| {
            ephemeral?.close(provider.get()?, &cx).await
        });
        Ok(Response::new(Findings { diagnostics: call.await.diagnostics }))
    }

    async fn get_functions(&self, _: Request<Nothing>) -> Answer<FunctionsReply> {
        let functions = self.catalog.functions.schemas(AnyFunction::signature);
        Ok(Response::new(FunctionsReply { functions }))
    }

    async fn call_function(&self, request: Request<CallRequest>) -> Answer<CallReply> {
        let CallRequest { name, arguments } = request.into_inner();
        let function = self.catalog.functions.find(&name);
        let called = function.clone();
        let call = self
            .calls
            .run("CallFunction", &name, Vec::new(), async move |cx| called?.call(&arguments, &cx));
        let outcome = call.await;
        // A function has room for one error, and for no warning.
        let first =
            outcome.diagnostics.iter().find(|d| d.severity() == diagnostic::Severity::Error);
        let error = first.map(|first| CallError {
            // The CLI adds a full stop.
            text: [first.summary.as_str(), &first.detail]
                .join(". ")
                .trim_end_matches(['.', ' '])
                .into(),
            argument: function.ok().and_then(|function| function.argument(first)),
        });
        let result = outcome.output.flatten().and_then(|value| wire::value(&value));
        Ok(Response::new(CallReply { result, error }))
    }
}
