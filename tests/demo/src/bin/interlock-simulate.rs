//! `cargo xtask sim`: one simulator, to try a provider by hand.

use std::any::Any;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use interlock_sim::argocd::Argocd;
use interlock_sim::citrix::{Citrix, Platform};
use interlock_sim::tmc::{CLASS, MANAGEMENT_CLUSTER, Mode, PROVISIONER, Tmc};
use interlock_support::providers::{self, TMC};

/// A new simulator adds one row.
static ALL: &[Simulator] = &[
    Simulator { name: "argocd", start: argocd },
    Simulator { name: "citrix", start: citrix },
    Simulator { name: TMC, start: tmc },
];

struct Simulator {
    name: &'static str,
    start: fn() -> Result<Running>,
}

struct Running {
    provider_block: String,
    _server: Box<dyn Any>,
}

/// Run a simulator on loopback and print a provider block for it
#[derive(Parser)]
#[command(bin_name = "cargo xtask sim")]
struct Options {
    /// The service to simulate
    service: String,
}

fn main() -> Result<()> {
    let name = Options::parse().service;
    let simulator = providers::find(ALL, |simulator| simulator.name, &name, file!())?;
    let running = (simulator.start)()?;
    // Only the block goes to standard output, so that it can be redirected into a file.
    print!("{}", running.provider_block);
    eprintln!("\nThe {name} simulator is running. Ctrl-C stops it, and its objects are then gone.");
    // Catching the signal lets the simulator remove its certificate files.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(tokio::signal::ctrl_c())?)
}

fn argocd() -> Result<Running> {
    let server = Argocd::start()?;
    Ok(Running { provider_block: server.provider_block(), _server: Box::new(server) })
}

/// One connection of each platform, with a pool for each in comments below the block.
fn citrix() -> Result<Running> {
    let server = Citrix::start()?;
    server.configure(|settings| settings.write_job_time = Duration::from_secs(1));
    let mut provider_block = server.provider_block();
    for platform in Platform::ALL {
        let name = platform.name();
        let id = server.add_connection(platform, name, 19);
        let arguments =
            format!("name = \"{name}\"\nhypervisor = \"{id}\"\n{}", platform.pool_arguments(1));
        provider_block += &format!(
            "\n# resource \"citrix_{name}_hypervisor_resource_pool\" \"example\" {{\n#   {}\n# }}\n",
            arguments.trim_end().replace('\n', "\n#   ")
        );
    }
    Ok(Running { provider_block, _server: Box::new(server) })
}

/// Self-managed, with what a cluster has to name in comments below the block.
fn tmc() -> Result<Running> {
    let server = Tmc::start()?;
    server.configure(|settings| settings.create_time = Duration::from_secs(5));
    let provider_block = format!(
        "{}\n# The management cluster \"{MANAGEMENT_CLUSTER}\" has the provisioner \"{PROVISIONER}\".\n\
         # Its class \"{CLASS}\" has the worker class \"node-pool\",\n\
         # and requires the variables vmClass and storageClass.\n\
         # The group \"default\" holds the attached cluster \"edge\".\n",
        server.provider_block(Mode::SelfManaged)
    );
    Ok(Running { provider_block, _server: Box::new(server) })
}
