//! Laws that hold for any input, tried on seeded random ones.

use std::collections::BTreeMap;

use fastrand::Rng;
use liveconf_template::format::{quote, sprintf};
use liveconf_template::{Limits, Map, Options, Value, types};

use crate::{render, render_with};

fn for_each_seed(seeds: u64, mut check: impl FnMut(&mut Rng)) {
    (0..seeds).for_each(|seed| check(&mut Rng::with_seed(seed)));
}

fn bytes(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..rng.usize(..30) {
        match rng.bool() {
            true => bytes.push(rng.u8(..)),
            false => bytes.extend(rng.char(..).to_string().bytes()),
        }
    }
    bytes
}

#[test]
fn a_quoted_string_reads_back_as_itself() {
    for_each_seed(500, |rng| {
        let (text, mut source) = (bytes(rng), b"{{".to_vec());
        quote(&mut source, &text);
        source.extend(b"}}");
        assert_eq!(render_with(source, &Options::default()).unwrap(), text);
    });
}

#[test]
fn text_without_an_action_is_copied() {
    for_each_seed(300, |rng| {
        let mut text = bytes(rng);
        text.dedup();
        assert_eq!(render_with(&text, &Options::default()).unwrap(), text);
    });
}

#[test]
fn a_printed_float_reads_back_as_itself() {
    for_each_seed(500, |rng| {
        let number = f64::from_bits(rng.u64(..f64::INFINITY.to_bits()));
        let print = |format: &str| {
            sprintf(format.as_bytes(), &[number.into()], &Limits::default()).unwrap()
        };
        for format in ["%x", "%.17e", "%v"] {
            let source =
                format!("{{{{ printf `%b` (float {}) }}}}", print(format).to_string_lossy());
            let half = sprintf(b"%b", &[(number / 2.0).into()], &Limits::default()).unwrap();
            assert_eq!(render(&source).unwrap(), half.to_string_lossy(), "{source}");
        }
    });
}

#[test]
fn a_map_agrees_with_a_sorted_model_and_its_snapshots_do_not_change() {
    let pairs = |entries: &[(Value, Value)]| -> Vec<_> {
        entries
            .iter()
            .map(|(key, value)| (key.as_str().unwrap().to_vec(), value.as_integer()))
            .collect()
    };
    for_each_seed(60, |rng| {
        let (map, mut model) = (Map::new(&types::DICT), BTreeMap::new());
        let (mut snapshot, mut model_then) = (map.entries(), Vec::new());
        let keys = rng.u32(1..100);
        for step in 0..400 {
            let key = rng.u32(..keys).to_string().repeat(rng.choice([1, 12]).unwrap()).into_bytes();
            let integer = |value: Value| value.as_integer();
            match rng.u8(..10) {
                0..5 => {
                    map.insert(&key[..], Value::int(step)).unwrap();
                    model.insert(key, Some(i128::from(step)));
                }
                5..7 => assert_eq!(map.remove(&key[..].into()).map(integer), model.remove(&key)),
                7..9 => assert_eq!(map.get_str(&key[..]).map(integer), model.get(&key).copied()),
                _ => {
                    assert_eq!(pairs(&snapshot), model_then);
                    (snapshot, model_then) = (map.entries(), model.clone().into_iter().collect());
                }
            }
        }
        assert_eq!(pairs(&map.entries()), Vec::from_iter(model));
    });
}

#[test]
fn any_soup_of_tokens_renders_or_fails_at_a_real_place() {
    let tokens: Vec<_> = "{{~{{~}}~}}~ ~ ~- ~ -~/*~*/~(~)~|~.~$~$a~:=~=~,~\"~`~'~\\~1~0x~.l~.p~\n~é~end~else~if ~with ~\
        range ~define ~template ~break~nil~printf ~index ~`%*[2]v`~{{end}}~{{range .l}}"
        .split('~')
        .collect();
    let mut rendered = 0;
    for_each_seed(5000, |rng| {
        let soup: String = (0..rng.usize(1..8)).map(|_| *rng.choice(&tokens).unwrap()).collect();
        let source = format!("{{{{{soup}}}}}");
        match render(&source) {
            Ok(_) => rendered += 1,
            Err(error) => {
                let place = error.place().unwrap();
                let line = source.split('\n').nth(place.line - 1).unwrap();
                assert!(place.column <= line.chars().count() + 1, "{error}");
            }
        }
    });
    assert!(rendered > 100);
}
