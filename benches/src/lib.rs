//! What the benchmarks and the comparisons with peers share.
//!
//! | Module | Job |
//! |---|---|
//! | [`workload`] | Seeded resources, in memory or in a folder |
//! | [`templates`] | Templates, and seeded data for them |
//! | [`process`] | A child process, with its CPU time and peak memory |
//! | [`protocol`] | The lines that a watching contender prints |
//! | [`contender`] | Starting such a contender and timing its lines |
//! | [`samples`] | Medians and percentiles |
//! | [`table`] | Figures side by side, with ratios, in Markdown |

pub mod contender;
pub mod process;
pub mod protocol;
pub mod samples;
pub mod table;
pub mod templates;
pub mod workload;
