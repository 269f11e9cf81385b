//! Remembering loops changes no output, and spares the loops over unchanged lists.

use std::cell::Cell;

use liveconf_template::value::Field;
use liveconf_template::{
    Functions, List, Map, Options, Struct, Template, Type, Value, method, types,
};

thread_local!(static VISITS: Cell<usize> = const { Cell::new(0) });

static HOST: Type =
    Type::structure("Host", &[Field::new("Port", &types::INT)]).methods(&[method!(
        "Visit",
        |host: &Struct| {
            VISITS.set(VISITS.get() + 1);
            host.values()[0].clone()
        }
    )]);
static HOST_POINTER: Type = Type::pointer("*Host", &HOST);
static HOSTS: Type = Type::list("[]*Host", &HOST_POINTER);

fn hosts(first_port: i64) -> Value {
    let host = |port| Struct::new(&HOST_POINTER, vec![Value::int(port)]).into();
    List::new(&HOSTS, (first_port..first_port + 5).map(host).collect()).into()
}

fn compile(source: &str, remember_loops: bool) -> Template {
    let mut functions = Functions::standard();
    functions.add("visits", || VISITS.get());
    let options = Options { remember_loops, ..Options::default() };
    Template::compile("t", source, &functions, &options).unwrap()
}

#[test]
fn only_the_loop_over_the_changed_list_runs_again() {
    let template =
        compile("{{ range . }}{{ range . }}{{ .Visit | add 1 }}{{ end }};{{ end }}", true);
    let mut lists = vec![hosts(0), hosts(1), hosts(2)];
    assert_eq!(template.render(&lists.clone().into()).unwrap(), b"12345;23456;34567;");
    lists[1] = hosts(4);
    VISITS.set(0);
    assert_eq!(template.render(&lists.into()).unwrap(), b"12345;56789;34567;");
    assert_eq!(VISITS.get(), 5);
}

#[test]
fn what_a_loop_reads_or_changes_outside_itself_is_never_missed() {
    let bodies = [
        "{{ .Port }}{{ $n }}",
        "{{ $text }}{{ $i }}",
        "{{ $.n }}",
        "{{ $map.n }}",
        "{{ $n = add $n .Port }}",
        "{{ $own := .Port }}{{ $own = add $own $n }}{{ $own }}",
        "{{ if eq $i $n }}{{ break }}{{ end }}{{ .Port }}",
        "{{ range $other }}{{ .Port }}{{ else }}none{{ end }}",
        "{{ range $n = $other }}{{ end }}",
        "{{ range 2 }}{{ $text = print $text . }}{{ end }}",
        "{{ with .Port }}{{ or false $n }}{{ end }}",
        "{{ scratch.Set `last` .Port }}",
        "{{ scratch.Get `n` }}",
        "{{ $store.Get `n` }}",
        "{{ template `shown` }}",
        "{{ executeTemplate `shown` }}",
        "{{ $_ := sprig_set $map `n` .Port }}",
        "{{ visits }}",
        "{{ divide $n .Port }}",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for body in bodies {
        let source = [
            "{{ define `shown` }}{{ scratch.Get `n` }}{{ end }}{{ scratch.Set `n` .n }}",
            "{{ $n := .n }}{{ $text := print .n }}{{ $map := sprig_dict `n` .n }}",
            "{{ $other := .other }}{{ $store := scratch }}",
            &format!(
                "{{{{ range 2 }}}}{{{{ range $i, $_ := $.hosts }}}}{body}{{{{ end }}}}{{{{ end }}}}"
            ),
            "{{ toJSON $n }} {{ $text }} {{ $map }} {{ scratch.Get `last` }}",
        ];
        let [plain, remembering] = [false, true].map(|on| compile(&source.concat(), on));
        let lists = [hosts(0), hosts(10)];
        for round in 0..30 {
            let mut list = || lists[random.usize(..2)].clone();
            let (hosts, other, n) = (list(), list(), Value::int(random.i64(0..3)));
            let dot =
                Map::from_entries(&types::DICT, [("hosts", hosts), ("other", other), ("n", n)]);
            VISITS.set(round);
            let run = |it: &Template| it.render(&dot.clone().into()).map_err(|e| e.to_string());
            assert_eq!(run(&remembering), run(&plain), "{body}");
        }
    }
}
