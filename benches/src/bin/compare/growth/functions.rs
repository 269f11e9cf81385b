//! Each template function, on whichever large arguments it takes.
//!
//! Every function is tried with every shape of call. A shape that it accepts is timed at two sizes,
//! and the one that grows most is kept.

use std::time::Duration;

use liveconf_benches::process::cpu_time_of;
use liveconf_benches::table::Table;
use liveconf_template::{Functions, List, Map, Options, Template, Value, types};

const LARGE: [&str; 7] = [".text", ".json", ".base64", ".strings", ".list", ".map", ".number"];
/// `L` is the large argument.
const SHAPES: [&str; 9] =
    ["L", "L L", "`a` L", "L `a`", "2 L", "L 2", "`a` `b` L", "`a` L `b`", "1 2 L"];
/// Their cost is in making a key or a hash on purpose, whatever the input.
const SLOW_BY_DESIGN: [&str; 4] =
    ["sprig_gen", "sprig_bcrypt", "sprig_htpasswd", "sprig_derivePassword"];
/// Quicker calls do not look at the whole input, and their times are noise.
const NOTICEABLE: Duration = Duration::from_micros(200);
const SHOWN: usize = 8;

pub fn measure(options: &super::Options) {
    let (functions, sizes) = (Functions::standard(), options.sizes(2_000));
    let dots = sizes.map(data);
    let names =
        functions.names().filter(|name| !SLOW_BY_DESIGN.iter().any(|it| name.starts_with(it)));
    let worst_of = |name: &str| {
        // Matching costs the pattern's size times the text's, as it does in Go.
        let takes_pattern = name.to_lowercase().contains("regex");
        let shapes = SHAPES.iter().filter(|shape| !(takes_pattern && shape.starts_with('L')));
        let calls =
            shapes.flat_map(|shape| LARGE.map(|it| format!("{name} {}", shape.replace('L', it))));
        let timed = calls.filter_map(|call| Some((times(&call, &functions, &dots)?, call)));
        timed.max_by(|a, b| factor(a.0).total_cmp(&factor(b.0)))
    };
    let mut worst: Vec<_> = names.filter_map(worst_of).collect();
    worst.sort_by(|a, b| factor(b.0).total_cmp(&factor(a.0)));

    let mut table = Table::new(["CPU".into(), "CPU, 10x".into()]);
    for (times, call) in worst.iter().take(SHOWN) {
        table.figures(&format!("`` {call} ``"), times.map(Some).into_iter());
    }
    let (timed, all) = (worst.len(), functions.names().count());
    println!("### Template functions, on {} items\n\n{table}", sizes[0]);
    println!(
        "These grow most, of the {timed} that take a large argument among {all} pure functions.\n"
    );
}

fn factor([usual, large]: [Duration; 2]) -> f64 {
    if large < NOTICEABLE { 0.0 } else { large.div_duration_f64(usual) }
}

/// The least CPU time of a few runs at each size, if the call succeeds at both.
fn times(call: &str, functions: &Functions, dots: &[Value; 2]) -> Option<[Duration; 2]> {
    let source = format!("{{{{ $_ := {call} }}}}");
    let template = Template::compile("t", source, functions, &Options::default()).ok()?;
    let once = |dot| {
        let before = cpu_time_of(std::process::id()).ok()?;
        template.render(dot).ok()?;
        Some(cpu_time_of(std::process::id()).ok()? - before)
    };
    let least = |dot| (0..3).try_fold(Duration::MAX, |least, _| Some(least.min(once(dot)?)));
    Some([least(&dots[0])?, least(&dots[1])?])
}

fn data(size: usize) -> Value {
    let mut random = fastrand::Rng::with_seed(1);
    let mut words: Vec<_> = (0..size).map(|number| format!("Word{number}a")).collect();
    random.shuffle(&mut words);
    let texts = || words.iter().map(|word| Value::from(word.as_str()));
    // Functions may change a map, and a lent one is put back after each run.
    let map =
        liveconf_template::value::lending(|| Map::from_entries(&types::DICT, texts().zip(texts())));
    let entries: [(&str, Value); 7] = [
        ("text", words.join(" ").into()),
        ("json", format!("{words:?}").into()),
        ("base64", "QUJDREVG".repeat(size).into()),
        ("strings", List::strings(words.iter().map(String::as_str)).into()),
        ("list", texts().collect::<Vec<_>>().into()),
        ("map", map.into()),
        ("number", size.into()),
    ];
    Map::from_entries(&types::DICT, entries).into()
}
