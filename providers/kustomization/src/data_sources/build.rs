//! `kustomization_build`, and `kustomization`, its older name.

use interlock::{Config, Cx, DataSource, Model, Result};

use crate::Kustomize;
use crate::options::BuildOptions;
use crate::outputs::{Hiding, Outputs};

/// The objects that `kustomize build` gives for a directory or a git URL.
#[derive(Model)]
pub struct Build {
    /// A directory, absolute or relative to the CLI's working directory, or a git URL such as
    /// `https://example.com/org/repo//deploy?ref=v1&timeout=90s`.
    path: String,
    #[tf(flatten)]
    build_options: BuildOptions,
    #[tf(flatten)]
    hiding: Hiding,
    #[tf(flatten)]
    outputs: Outputs,
}

impl DataSource for Build {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization_build";

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        BuildOptions::validate(&config.part(), cx);
        Ok(())
    }

    async fn read(self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        let digest = Outputs::digest(provider.id_format, &self.hiding, cx);
        let outputs =
            provider.builder.build_path(cx, &self.path, &self.build_options, digest).await?;
        Ok(Self { outputs, ..self })
    }
}

/// The older name of `kustomization_build`.
#[derive(Model)]
pub struct OldName {
    #[tf(flatten)]
    build: Build,
}

impl DataSource for OldName {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization";

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        Build::validate(&config.part(), cx)
    }

    async fn read(self, provider: &Kustomize, cx: &Cx) -> Result<Self> {
        Ok(Self { build: self.build.read(provider, cx).await? })
    }
}
