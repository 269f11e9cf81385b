//! All of liveconf's own backends, for a program that must work with no plugin file beside it.

use liveconf_core::Registry;

/// The standard search, with each of our plugins linked in for when its library is not found.
pub fn registry() -> Registry {
    Registry::new()
        .link(&liveconf_plugin_consul::PLUGIN)
        .link(&liveconf_plugin_fs::PLUGIN)
        .link(&liveconf_plugin_k8s::PLUGIN)
        .link(&liveconf_plugin_mcp::PLUGIN)
        .link(&liveconf_plugin_nomad::PLUGIN)
        .link(&liveconf_plugin_vault::PLUGIN)
}
