//! `kustomization_overlay`.

use interlock::{Config, Cx, DataSource, Model, Result};

use crate::Kustomize;
use crate::options::BuildOptions;
use crate::outputs::{Hiding, Outputs};
use crate::overlay::Kustomization;

/// The objects of a kustomization that is written in HCL.
///
/// It acts as a file in the CLI's working directory, even in a child module, so start paths with
/// `${path.module}`. That directory must hold no kustomization file of its own. Empty arguments,
/// empty top-level blocks and null map values are left out.
///
/// If an argument is unknown until apply, so are `ids`, and `for_each` refuses them. Take the keys
/// from a second overlay that has placeholders for such values, and `disable_name_suffix_hash` on
/// generators that use them.
#[derive(Model)]
pub struct Overlay {
    #[tf(flatten)]
    kustomization: Kustomization,
    #[tf(flatten)]
    build_options: BuildOptions,
    #[tf(flatten)]
    hiding: Hiding,
    #[tf(flatten)]
    outputs: Outputs,
}

impl DataSource for Overlay {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization_overlay";

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        BuildOptions::validate(&config.part(), cx);
        Ok(())
    }

    async fn read(self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        let digest = Outputs::digest(provider.id_format, &self.hiding, cx);
        let outputs =
            self.kustomization.build(&provider.builder, &self.build_options, cx, digest).await?;
        Ok(Self { outputs, ..self })
    }
}
