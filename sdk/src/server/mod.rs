//! The plugin process: start-up, handshake and shutdown. Only this module sees the protocol.

mod actions;
mod audit;
mod calls;
mod catalog;
mod changes;
mod check;
mod command;
mod configure;
mod data_sources;
mod ephemerals;
mod functions;
mod identities;
mod import_id;
mod leftovers;
mod listen;
mod lists;
mod resources;
mod service;
mod signals;
mod state_file;
mod tls;
pub(crate) mod unit_tests;
mod variables;
mod wire;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use interlock_proto::plugin::Empty;
use interlock_proto::plugin::grpc_controller_server::{GrpcController, GrpcControllerServer};
use interlock_proto::tfplugin6::provider_server::ProviderServer;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

pub use audit::check_catalog;
pub use catalog::Catalog;
pub use command::run_command;
pub use lists::Results;

use crate::cx::{Process, report_panics};
use crate::log::Logger;
use crate::{Error, Provider, Result, ResultExt};
use calls::Calls;
use listen::Listener;
use service::Service;
use tls::Tls;

/// A call makes many small values, on which the system's allocator is slow, and musl's most of all.
#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COOKIE_NAME: &str = "TF_PLUGIN_MAGIC_COOKIE";
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// Inside the two seconds after which the CLI kills a plugin that it told to shut down.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(1);

/// Serves `P` until the CLI is done with it. It is all that a provider's `main` does.
///
/// With `-debug` it serves until Ctrl-C instead, and prints how to attach a CLI;
/// `-debug=HOST/NAMESPACE/TYPE` attaches under another address. With `check [STATE]` it says
/// which resources of a state can switch to `P`, and with `leftovers` what a state lacks.
pub fn serve<P: Provider>() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [command, rest @ ..] if command == "check" => return check::run::<P>(rest),
        [command, rest @ ..] if command == "leftovers" => {
            return run_command(async |cx| leftovers::run::<P>(rest, cx).await);
        }
        _ => {}
    }
    let process = Arc::new(Process::default());
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    Logger::install(P::TYPE_NAME, &process.masker).attach_runtime(&mut runtime);
    let runtime = runtime
        // The calls mostly wait, and every idle worker costs start-up time.
        .worker_threads(2)
        // An overflow cannot be caught, and unoptimised async code needs deep stacks.
        .thread_stack_size(64 << 20)
        .enable_all()
        .build();
    let served = runtime.map_err(Error::from).and_then(|runtime| {
        let served = runtime.block_on(run::<P>(process));
        runtime.shutdown_background();
        served
    });
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(std::io::stderr(), "{error:?}");
            ExitCode::FAILURE
        }
    }
}

async fn run<P: Provider>(process: Arc<Process>) -> Result<()> {
    let debug_address = debug_address(P::TYPE_NAME);
    let debug = debug_address.is_some();
    if !debug {
        expect_cli()?;
    }
    // A mirror may serve this program under the name of the one that it replaces.
    tracing::info!("This is the {} provider on {}", P::TYPE_NAME, crate::log::SDK);
    report_panics();

    let calls = Arc::new(Calls::new(process, debug));
    let shutdown = CancellationToken::new();
    signals::watch(Arc::clone(&calls), shutdown.clone(), debug)?;
    let tls = if debug { None } else { Tls::from_env()? };
    let listener = Listener::bind().await.context("Cannot listen for the CLI")?;
    announce(&listener, tls.as_ref(), debug_address)?;

    let service = Arc::new(Service::<P>::new(Arc::clone(&calls)));
    let provider = ProviderServer::from_arc(Arc::clone(&service))
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .max_encoding_message_size(MAX_MESSAGE_BYTES);
    let (connections, accepting) = listener.accept(tls);
    let serving = tonic::transport::Server::builder()
        .add_service(provider)
        .add_service(GrpcControllerServer::new(Controller(Arc::clone(&service), shutdown.clone())))
        .serve_with_incoming_shutdown(connections, shutdown.cancelled());
    let overdue = async {
        shutdown.cancelled().await;
        calls.stop();
        tokio::time::sleep(SHUTDOWN_LIMIT).await;
    };
    tokio::select! {
        served = serving => served?,
        () = accepting => {}
        () = overdue => {}
    }
    service.wind_up().await;
    Ok(())
}

fn debug_address(type_name: &str) -> Option<String> {
    std::env::args_os().skip(1).find_map(|argument| {
        match argument.to_str()?.trim_start_matches('-').strip_prefix("debug")? {
            "" | "=true" => Some(format!("terraform.local/interlock/{type_name}")),
            "=false" => None,
            address => address.strip_prefix('=').map(str::to_owned),
        }
    })
}

fn expect_cli() -> Result<()> {
    if !std::env::var(COOKIE_NAME).is_ok_and(|cookie| cookie == COOKIE) {
        return Err(Error::new(
            "This program is a plugin for Terraform and OpenTofu, which start it.",
        )
        .hint(
            "Pass -debug to run it yourself and attach a CLI to it, or `check STATE` to see what \
             can switch to it.",
        ));
    }
    let versions = std::env::var("PLUGIN_PROTOCOL_VERSIONS");
    if versions.is_ok_and(|versions| !versions.split(',').any(|version| version == "6")) {
        return Err(Error::new("This plugin speaks protocol 6, which the CLI does not offer.")
            .hint("Use Terraform 1.0 or later, or OpenTofu."));
    }
    Ok(())
}

fn announce(listener: &Listener, tls: Option<&Tls>, debug_address: Option<String>) -> Result<()> {
    let network = listen::NETWORK;
    let place = &listener.address;
    let mut stdout = std::io::stdout().lock();
    if let Some(address) = debug_address {
        let reattach = json!({ address: {
            "Protocol": "grpc",
            "ProtocolVersion": 6,
            "Pid": std::process::id(),
            "Test": true,
            "Addr": { "Network": network, "String": place },
        }});
        writeln!(stdout, "Serving until Ctrl-C. To attach, run the CLI with:\n")?;
        writeln!(stdout, "TF_REATTACH_PROVIDERS='{reattach}'")?;
    } else {
        let certificate = tls.map_or("", |tls| &tls.certificate);
        writeln!(stdout, "1|6|{network}|{place}|grpc|{certificate}")?;
    }
    Ok(stdout.flush()?)
}

struct Controller<P>(Arc<Service<P>>, CancellationToken);

#[tonic::async_trait]
impl<P: Provider> GrpcController for Controller<P> {
    async fn shutdown(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        // Before the reply, after which the CLI soon kills the process.
        self.0.wind_up().await;
        self.1.cancel();
        Ok(Response::new(Empty {}))
    }
}
