//! The fields of an application set.

use crate::argocd::applications::shape::SPEC as APPLICATION_SPEC;
use crate::argocd::shape::Shape::{
    self, Flag, Integer, Kept, List, MapOf, Object, Opaque, OrNull, Pointer, Text,
};
use crate::argocd::shape::{ANY, METADATA, REQUIRED, TEXT_MAP, TEXTS};

const TEMPLATE_METADATA: Shape = Object(&[
    ("name", Text),
    ("namespace", Text),
    ("labels", TEXT_MAP),
    ("annotations", TEXT_MAP),
    ("finalizers", TEXTS),
]);

/// Go cannot omit a struct, so a generator without a template gets an empty one.
const TEMPLATE: Shape =
    Kept(&Object(&[("metadata", Kept(&TEMPLATE_METADATA)), ("spec", Kept(&APPLICATION_SPEC))]));

const SELECTOR: Shape = Object(&[
    ("matchLabels", TEXT_MAP),
    (
        "matchExpressions",
        List(&Object(&[("key", REQUIRED), ("operator", REQUIRED), ("values", TEXTS)])),
    ),
]);

const SECRET: Shape = Object(&[("secretName", REQUIRED), ("key", REQUIRED)]);
const CA: Shape = Pointer(&Object(&[("configMapName", REQUIRED), ("key", REQUIRED)]));
const BASIC_AUTH: Shape =
    Pointer(&Object(&[("username", REQUIRED), ("passwordRef", OrNull(&SECRET))]));
const BEARER: Shape = Pointer(&Object(&[("tokenRef", OrNull(&SECRET))]));
const PATHS: Shape = List(&Object(&[("path", REQUIRED), ("exclude", Flag)]));

const LIST: Shape =
    Object(&[("elements", OrNull(&List(&Opaque))), ("template", TEMPLATE), ("elementsYaml", Text)]);

const CLUSTERS: Shape = Object(&[
    ("selector", Kept(&SELECTOR)),
    ("template", TEMPLATE),
    ("values", TEXT_MAP),
    ("flatList", Flag),
]);

const GIT: Shape = Object(&[
    ("repoURL", REQUIRED),
    ("directories", PATHS),
    ("files", PATHS),
    ("revision", REQUIRED),
    ("requeueAfterSeconds", Pointer(&Integer)),
    ("template", TEMPLATE),
    ("pathParamPrefix", Text),
    ("values", TEXT_MAP),
]);

const DECISIONS: Shape = Object(&[
    ("configMapRef", REQUIRED),
    ("name", Text),
    ("requeueAfterSeconds", Pointer(&Integer)),
    ("labelSelector", Kept(&SELECTOR)),
    ("template", TEMPLATE),
    ("values", TEXT_MAP),
]);

const PLUGIN: Shape = Object(&[
    ("configMapRef", Kept(&Object(&[("name", REQUIRED)]))),
    ("input", Kept(&Object(&[("parameters", MapOf(&Opaque))]))),
    ("requeueAfterSeconds", Pointer(&Integer)),
    ("template", TEMPLATE),
    ("values", TEXT_MAP),
]);

const SCM_GITHUB: Shape = Object(&[
    ("organization", REQUIRED),
    ("api", Text),
    ("tokenRef", Pointer(&SECRET)),
    ("appSecretName", Text),
    ("allBranches", Flag),
]);

const SCM_GITLAB: Shape = Object(&[
    ("group", REQUIRED),
    ("includeSubgroups", Flag),
    ("api", Text),
    ("tokenRef", Pointer(&SECRET)),
    ("allBranches", Flag),
    ("insecure", Flag),
    ("includeSharedProjects", Pointer(&Flag)),
    ("topic", Text),
    ("caRef", CA),
]);

const SCM_BITBUCKET: Shape = Object(&[
    ("owner", REQUIRED),
    ("user", REQUIRED),
    ("appPasswordRef", OrNull(&SECRET)),
    ("allBranches", Flag),
]);

const SCM_BITBUCKET_SERVER: Shape = Object(&[
    ("project", REQUIRED),
    ("api", REQUIRED),
    ("basicAuth", BASIC_AUTH),
    ("allBranches", Flag),
    ("bearerToken", BEARER),
    ("insecure", Flag),
    ("caRef", CA),
]);

const SCM_GITEA: Shape = Object(&[
    ("owner", REQUIRED),
    ("api", REQUIRED),
    ("tokenRef", Pointer(&SECRET)),
    ("allBranches", Flag),
    ("insecure", Flag),
]);

const SCM_AZURE: Shape = Object(&[
    ("organization", REQUIRED),
    ("api", Text),
    ("teamProject", REQUIRED),
    ("accessTokenRef", OrNull(&SECRET)),
    ("allBranches", Flag),
]);

const TAG: Shape = Object(&[("key", REQUIRED), ("value", Text)]);

const SCM_AWS: Shape =
    Object(&[("tagFilters", List(&TAG)), ("role", Text), ("region", Text), ("allBranches", Flag)]);

const SCM_FILTER: Shape = Object(&[
    ("repositoryMatch", Pointer(&Text)),
    ("pathsExist", TEXTS),
    ("pathsDoNotExist", TEXTS),
    ("labelMatch", Pointer(&Text)),
    ("branchMatch", Pointer(&Text)),
]);

const SCM_PROVIDER: Shape = Object(&[
    ("github", Pointer(&SCM_GITHUB)),
    ("gitlab", Pointer(&SCM_GITLAB)),
    ("bitbucket", Pointer(&SCM_BITBUCKET)),
    ("bitbucketServer", Pointer(&SCM_BITBUCKET_SERVER)),
    ("gitea", Pointer(&SCM_GITEA)),
    ("azureDevOps", Pointer(&SCM_AZURE)),
    ("awsCodeCommit", Pointer(&SCM_AWS)),
    ("filters", List(&SCM_FILTER)),
    ("cloneProtocol", Text),
    ("requeueAfterSeconds", Pointer(&Integer)),
    ("template", TEMPLATE),
    ("values", TEXT_MAP),
]);

const PULL_GITHUB: Shape = Object(&[
    ("owner", REQUIRED),
    ("repo", REQUIRED),
    ("api", Text),
    ("tokenRef", Pointer(&SECRET)),
    ("appSecretName", Text),
    ("labels", TEXTS),
]);

const PULL_GITLAB: Shape = Object(&[
    ("project", REQUIRED),
    ("api", Text),
    ("tokenRef", Pointer(&SECRET)),
    ("labels", TEXTS),
    ("pullRequestState", Text),
    ("insecure", Flag),
    ("caRef", CA),
]);

const PULL_GITEA: Shape = Object(&[
    ("owner", REQUIRED),
    ("repo", REQUIRED),
    ("api", REQUIRED),
    ("tokenRef", Pointer(&SECRET)),
    ("insecure", Flag),
    ("labels", TEXTS),
]);

const PULL_BITBUCKET_SERVER: Shape = Object(&[
    ("project", REQUIRED),
    ("repo", REQUIRED),
    ("api", REQUIRED),
    ("basicAuth", BASIC_AUTH),
    ("bearerToken", BEARER),
    ("insecure", Flag),
    ("caRef", CA),
]);

const PULL_BITBUCKET: Shape = Object(&[
    ("owner", REQUIRED),
    ("repo", REQUIRED),
    ("api", Text),
    ("basicAuth", BASIC_AUTH),
    ("bearerToken", BEARER),
]);

const PULL_AZURE: Shape = Object(&[
    ("organization", REQUIRED),
    ("project", REQUIRED),
    ("repo", REQUIRED),
    ("api", Text),
    ("tokenRef", Pointer(&SECRET)),
    ("labels", TEXTS),
]);

const PULL_FILTER: Shape = Object(&[
    ("branchMatch", Pointer(&Text)),
    ("targetBranchMatch", Pointer(&Text)),
    ("titleMatch", Pointer(&Text)),
]);

const PULL_REQUEST: Shape = Object(&[
    ("github", Pointer(&PULL_GITHUB)),
    ("gitlab", Pointer(&PULL_GITLAB)),
    ("gitea", Pointer(&PULL_GITEA)),
    ("bitbucketServer", Pointer(&PULL_BITBUCKET_SERVER)),
    ("bitbucket", Pointer(&PULL_BITBUCKET)),
    ("azuredevops", Pointer(&PULL_AZURE)),
    ("filters", List(&PULL_FILTER)),
    ("continueOnRepoNotFoundError", Flag),
    ("requeueAfterSeconds", Pointer(&Integer)),
    ("template", TEMPLATE),
    ("values", TEXT_MAP),
]);

/// The server keeps a `matrix` or `merge` of this level as raw JSON.
const NESTED: Shape = Object(&[
    ("list", Pointer(&LIST)),
    ("clusters", Pointer(&CLUSTERS)),
    ("git", Pointer(&GIT)),
    ("scmProvider", Pointer(&SCM_PROVIDER)),
    ("clusterDecisionResource", Pointer(&DECISIONS)),
    ("pullRequest", Pointer(&PULL_REQUEST)),
    ("plugin", Pointer(&PLUGIN)),
    ("selector", Pointer(&SELECTOR)),
    ("matrix", ANY),
    ("merge", ANY),
]);

const MATRIX: Shape = Object(&[("generators", OrNull(&List(&NESTED))), ("template", TEMPLATE)]);

const MERGE: Shape = Object(&[
    ("generators", OrNull(&List(&NESTED))),
    ("mergeKeys", OrNull(&TEXTS)),
    ("template", TEMPLATE),
]);

const GENERATOR: Shape = Object(&[
    ("list", Pointer(&LIST)),
    ("clusters", Pointer(&CLUSTERS)),
    ("git", Pointer(&GIT)),
    ("scmProvider", Pointer(&SCM_PROVIDER)),
    ("clusterDecisionResource", Pointer(&DECISIONS)),
    ("pullRequest", Pointer(&PULL_REQUEST)),
    ("plugin", Pointer(&PLUGIN)),
    ("selector", Pointer(&SELECTOR)),
    ("matrix", Pointer(&MATRIX)),
    ("merge", Pointer(&MERGE)),
]);

const EXPRESSION: Shape = Object(&[("key", Text), ("operator", Text), ("values", TEXTS)]);

const STEP: Shape = Object(&[("matchExpressions", List(&EXPRESSION)), ("maxUpdate", ANY)]);

const ROLLING_SYNC: Shape = Object(&[("steps", List(&STEP))]);

const STRATEGY: Shape =
    Object(&[("type", Text), ("rollingSync", Pointer(&ROLLING_SYNC)), ("deletionOrder", Text)]);

const SYNC_POLICY: Shape =
    Object(&[("preserveResourcesOnDeletion", Flag), ("applicationsSync", Pointer(&Text))]);

const PRESERVED: Shape = Object(&[("annotations", TEXTS), ("labels", TEXTS)]);

const IGNORED: Shape =
    Object(&[("name", Text), ("jsonPointers", TEXTS), ("jqPathExpressions", TEXTS)]);

const SPEC: Shape = Object(&[
    ("goTemplate", Flag),
    ("generators", OrNull(&List(&GENERATOR))),
    ("template", TEMPLATE),
    ("syncPolicy", Pointer(&SYNC_POLICY)),
    ("strategy", Pointer(&STRATEGY)),
    ("preservedFields", Pointer(&PRESERVED)),
    ("goTemplateOptions", TEXTS),
    ("applyNestedSelectors", Flag),
    ("ignoreApplicationDifferences", List(&IGNORED)),
    ("templatePatch", Pointer(&Text)),
]);

const STATUS: Shape = Object(&[
    ("conditions", List(&Opaque)),
    ("applicationStatus", List(&Opaque)),
    ("resources", List(&Opaque)),
    ("resourcesCount", Integer),
    ("health", Kept(&TEXT_MAP)),
]);

pub const SET: Shape =
    Object(&[("metadata", Kept(&METADATA)), ("spec", Kept(&SPEC)), ("status", Kept(&STATUS))]);

pub const GENERATE_REQUEST: Shape = Object(&[("applicationSet", Pointer(&SET))]);
