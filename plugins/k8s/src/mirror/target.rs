//! The URLs that one subscription lists and watches.

use itertools::Itertools;
use liveconf_core::Selector;
use url::form_urlencoded::Serializer;

use crate::discovery::{GroupVersion, Kind};
use crate::settings::{Settings, is_namespace_name};

pub struct Target {
    pub api_version: String,
    pub kind: String,
    /// One for each namespace, so that a Role in each is enough; or one for the whole cluster.
    pub scopes: Vec<Scope>,
}

pub struct Scope {
    /// As RBAC and kubectl name it, with the namespace: `rules.config.istio.io in shop`.
    pub resource: String,
    path: String,
    labels: String,
    fields: String,
}

impl Target {
    pub fn new(
        group: &GroupVersion,
        kind: &Kind,
        selector: &Selector,
        settings: &Settings,
    ) -> Self {
        let joined = |from_url: &[String], own: String| {
            from_url.iter().chain([&own]).filter(|s| !s.is_empty()).join(",")
        };
        let labels = joined(&settings.label_selectors, selector.labels.to_string());
        let fields = joined(&settings.field_selectors, name_field(&selector.name));

        let allowed = &settings.namespaces;
        let namespaces = match selector.namespace.as_str() {
            _ if !kind.namespaced => vec![None],
            "" if allowed.is_empty() => match selector.params.iter().find(|(name, _)| name == "ns")
            {
                Some((_, names)) => names
                    .split(',')
                    .filter(|name| is_namespace_name(name))
                    .unique()
                    .map(Some)
                    .collect(),
                None => vec![None],
            },
            "" => allowed.iter().map(|namespace| Some(namespace.as_str())).collect(),
            own if !is_namespace_name(own) => vec![],
            own if allowed.is_empty() || allowed.contains(own) => vec![Some(own)],
            _ => vec![],
        };
        let scope = |namespace: Option<&str>| {
            let mut resource =
                [&kind.plural, &group.group].iter().filter(|part| !part.is_empty()).join(".");
            let mut path = group.path();
            if let Some(namespace) = namespace {
                resource += &format!(" in {namespace}");
                path += &format!("/namespaces/{namespace}");
            }
            Scope {
                resource,
                path: format!("{path}/{}", kind.plural),
                labels: labels.clone(),
                fields: fields.clone(),
            }
        };
        Self {
            api_version: group.api_version(),
            kind: kind.name.clone(),
            scopes: namespaces.into_iter().map(scope).collect(),
        }
    }
}

fn name_field(name: &str) -> String {
    if name.is_empty() {
        return String::new();
    }
    format!("metadata.name={}", name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\="))
}

impl Scope {
    /// Parameters with no value are left out.
    pub fn url(&self, parameters: &[(&str, &str)]) -> String {
        let selectors = [("labelSelector", &*self.labels), ("fieldSelector", &*self.fields)];
        let all = parameters.iter().chain(&selectors).filter(|(_, value)| !value.is_empty());
        format!("{}?{}", self.path, Serializer::new(String::new()).extend_pairs(all).finish())
    }
}
