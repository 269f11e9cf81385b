//! The binary interface between liveconf and its backend plugins.
