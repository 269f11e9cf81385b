//! Compiling and running templates.

use std::cell::LazyCell;

use criterion::Criterion;
use liveconf_benches::templates::CASES;
use liveconf_benches::workload::DEFAULT_SEED;
use liveconf_template::Functions;

pub fn bench(criterion: &mut Criterion) {
    let functions = Functions::standard();
    let mut group = criterion.benchmark_group("template");
    for case in &CASES {
        let compile = || case.compile(&functions).expect("the template is valid");
        group.bench_function(format!("compile/{}", case.name), |bencher| bencher.iter(compile));
        let prepared = LazyCell::new(|| (compile(), case.catalog(DEFAULT_SEED).to_value()));
        let mut output = Vec::new();
        group.bench_function(format!("run/{}", case.name), |bencher| {
            let (template, dot) = &*prepared;
            bencher.iter(|| {
                output.clear();
                template.run(dot, &mut (), &mut output).expect("the template suits its data");
            });
        });
    }
}
