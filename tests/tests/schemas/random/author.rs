//! Writes schemas that are mostly right, with awkward names, values at the edges and the odd mistake.

use fastrand::Rng;

const TYPE_NAMES: &str = "Option Result Vec String Box Some None Ok Err Default Clone Copy Debug Send Sized Self From \
    Into Token NetId Tick State Protocol Call Replicated Error P T W V Str U8 F32 Core Std Item Change Kind Rpc \
    snake_case SHOUTED Fn Drop Iterator Layout Lanes Draft BTreeMap Duration Flags Bits Iter A1 Player Body Slot Effect Hit";
const MEMBER_NAMES: &str = "type match gen async self crate super fn loop ref mut dyn try union static value draft \
    lanes old new field peer target args id out info state visitor default clone send x y a1 camelCase UPPER _lead \
    trail_ none some ok is_a is_b foo flags set duration bits all";
const ODD_NAMES: &str = "_ __ _1 GameKind GameNotify GameServerRpc Game game BodyChange self_ Self_ u8 option 名前 ﬁ";
const ODD_ATTRIBUTES: &str = "bits=0;bits=1;bits=64;max=0;max=4194304;step=1e-30;step=1e30;range=0..=0;range=1..=2;\
    range=-1e38..=1e38;default=1;default=-0.0;default=true;default=\"\";default=[];default=[1,2,3];default=x;each();\
    each(bits=3);key(bits=3);angle;unit;quat;varint;position;interpolate;pulse;notify;once;skip;serde;via=u8;\
    audience=team;level=foreground;reply(bits=1);rate=0;rate=1e39;priority=1e-50;timeout=1e10;burst=3;global;\
    unordered;channel=self;expires=1;validated;from=any;from=server;default;crate=x;step=2;\
    default={x:1};default=(1,true);default=A|B;elements(x);flags";
const INTEGER: &str =
    ";varint;bits=7;range=3..=100;default=9;step=3;range=0..=i8::MAX,step=10,varint;range=5..=99,varint";
const DEFAULTS: &str = "array<u8,3> [default=[1,2,3]];array<vec2,2> [default=[[1,2],[3,4]]];array<i8,18> [default=-1];\
    (u8,string[max=2]) [default=(1,\"a\")];list<bool> [max=3,default=[true]];option<array<u8,2>> [default=[1,2]]";
const POSITIONS: &str = ";;;;;at_x: i16 [position], at_y: f32 [position];place: (i8, i8) [position]";
const DOCS: [&str; 8] =
    ["Plain.", "    indented();", "```", "<T> and [x]", "\"\\", "- item\n/// lazy", "http://localhost", "# A\tb_c::d"];

pub fn schema(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut type_names: Vec<_> = TYPE_NAMES.split_whitespace().collect();
    rng.shuffle(&mut type_names);
    let mut author =
        Author { rng, type_names, values: Vec::new(), states: Vec::new(), bases: Vec::new(), defaults: Vec::new() };
    let items: Vec<_> = (0..author.rng.usize(2..9)).map(|_| author.docs() + &author.item()).collect();
    format!("protocol Game;\naudience team;\nobject Anchor {{}}\n{}\n", items.join("\n"))
}

struct Author {
    rng: Rng,
    /// Those not yet used.
    type_names: Vec<&'static str>,
    /// The structs, enums and aliases so far.
    values: Vec<&'static str>,
    states: Vec<&'static str>,
    /// The structs whose fields have names.
    bases: Vec<&'static str>,
    /// Declared types, each with a default that suits it.
    defaults: Vec<(&'static str, String)>,
}

impl Author {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// One of `choices`, which are separated by semicolons.
    fn pick(&mut self, choices: &'static str) -> &'static str {
        self.rng.choice(Vec::from_iter(choices.split(';'))).unwrap()
    }

    fn or_odd(&mut self, name: &'static str) -> &'static str {
        if self.one_in(60) { self.rng.choice(Vec::from_iter(ODD_NAMES.split(' '))).unwrap() } else { name }
    }

    fn docs(&mut self) -> String {
        let lines = if self.one_in(4) { self.rng.usize(1..4) } else { 0 };
        (0..lines).map(|_| format!("\n/// {}\n", self.rng.choice(DOCS).unwrap())).collect()
    }

    fn brackets(&mut self, attributes: &[&str]) -> String {
        let odd = if self.one_in(25) { self.pick(ODD_ATTRIBUTES) } else { "" };
        format!("[{}]", list(&[attributes, &[odd]].concat()))
    }

    fn members(&mut self, most: usize, mut member: impl FnMut(&mut Self, &str) -> String) -> String {
        let count = self.rng.usize(..=most);
        let names = self.rng.choose_multiple(MEMBER_NAMES.split_whitespace(), count);
        let member = |name| {
            let name = self.or_odd(name);
            self.docs() + &member(self, name)
        };
        names.into_iter().map(member).collect::<Vec<_>>().join(", ")
    }

    fn fields(&mut self, extras: &'static str) -> String {
        let own = self.members(4, |author, name| format!("{name}: {}", author.field_type(extras)));
        let base = self.rng.choice(&self.bases).copied().filter(|_| self.one_in(3));
        list(&[&base.map(|base| format!("..{base}")).unwrap_or_default(), &own])
    }

    /// Only a field can be skipped, or have a default with parts.
    fn field_type(&mut self, extras: &'static str) -> String {
        match (self.rng.u32(..12), self.rng.choice(&self.defaults).cloned()) {
            (0, _) => format!("{} [skip]", self.ty(2).0),
            (1, _) => self.pick(DEFAULTS).to_owned(),
            (2 | 3, Some((ty, default))) => {
                format!("{} [default={default}]", self.pick("#;option<#>;array<#,2>;array<#,40>").replace('#', ty))
            }
            _ => self.typed(extras),
        }
    }

    fn typed(&mut self, extras: &'static str) -> String {
        let ((ty, attributes), extra) = (self.ty(2), self.pick(extras));
        format!("{ty} {}", self.brackets(&[&attributes, extra]))
    }

    fn item(&mut self) -> String {
        let name = self.type_names.pop().unwrap();
        let name = self.or_odd(name);
        let (text, declared) = match self.rng.u32(..15) {
            0 => {
                let text = format!("struct {name} {{ level: u8, {} }}", self.fields(""));
                self.bases.push(name);
                self.defaults.push((name, "{ level: 3 }".to_owned()));
                (text, Some(&mut self.values))
            }
            8 => {
                let default = self.pick("First;First|Last");
                self.defaults.push((name, default.to_owned()));
                let (others, last) = (self.members(3, |_, name| name.to_owned()), self.pick(";=1<<7;=1<<40"));
                (
                    format!("flags {name} {{ {} }}", list(&["First", &others, &format!("Last{last}")])),
                    Some(&mut self.values),
                )
            }
            9 => {
                self.defaults.push((name, "Low".to_owned()));
                let others = self.members(3, |_, name| name.to_owned());
                (format!("enum {name} {{ High = 7, Low = i32::MIN, {others} }}"), Some(&mut self.values))
            }
            10 => (format!("struct {name}({});", self.field_type("")), Some(&mut self.values)),
            1 => (format!("enum {name} {{ First, {} }}", self.members(3, Self::variant)), Some(&mut self.values)),
            2 => (format!("type {name} = {};", self.typed("")), Some(&mut self.values)),
            3 => {
                let value = self.pick(
                    "u8=255;i64=-9223372036854775808;u64=1<<63;f32=1;f32=0.1;f32=1e38;f64=2.718281828;bool=true;\
                     string=\"\\\"\";vec2=[1,0.5];quat=[0,0,0,1];u8=1.5;f32=1e39;tick=1;f32=PI/2;u8=0xF0>>2&15",
                );
                (format!("const {name}: {value};"), None)
            }
            4 => (format!("input {name} {{ {} }}", self.fields(";;pulse")), None),
            5 => {
                let mut states = self.states.clone();
                let fields = self.members(states.len(), |_, name| format!("{name}: {}", states.pop().unwrap()));
                let attributes = self.pick(";priority=0.5;rate=10;relevance=owner");
                (format!("object {name} {} {{ {fields} }}", self.brackets(&[attributes])), None)
            }
            6 | 7 => (self.rpc(name), None),
            _ => {
                let attributes =
                    self.pick(";;audience=owner;level=midground;authority=owner;rate=20;singleton;required");
                let fields =
                    self.fields(";;notify;notify;once;conditional;audience=owner|team;level=foreground;rate=10");
                let fields = list(&[self.pick(POSITIONS), &fields]);
                (format!("state {name} {} {{ {fields} }}", self.brackets(&[attributes])), Some(&mut self.states))
            }
        };
        declared.into_iter().for_each(|names| names.push(name));
        text
    }

    fn variant(&mut self, name: &str) -> String {
        match self.rng.u32(..4) {
            0 => format!("{name} {{ {} }}", self.fields("")),
            1 => format!("{name}({}, {})", self.typed(""), self.typed("")),
            _ => format!("{name} {}", self.brackets(&[])),
        }
    }

    fn rpc(&mut self, name: &str) -> String {
        let route = self.pick(
            "to=server,reliable;to=server,global,reliable,rate=2;to=owner,reliable;to=client,global,reliable;\
             to=client,unreliable;to=all,from=any,global,unreliable;to=others,from=owner,reliable,out_of_view=queue;\
             to=team,reliable,out_of_view=deliver;to=server,from=server,unreliable",
        );
        let target = self.states.last().filter(|_| !route.contains("global")).map(|state| format!("on={state}"));
        let reply = if self.one_in(4) { format!("-> {}", self.typed("")) } else { String::new() };
        let position = if route.starts_with("to=all") { self.pick(POSITIONS) } else { "" };
        format!(
            "rpc {name}({}) {reply} {};",
            list(&[position, &self.fields("")]),
            self.brackets(&[route, &target.unwrap_or_default()])
        )
    }

    /// A type and attributes that suit it.
    fn ty(&mut self, depth: u32) -> (String, String) {
        if depth > 0 && self.one_in(3) {
            let (inner, attributes) = self.ty(depth - 1);
            let each = if attributes.is_empty() { String::new() } else { format!("each({attributes})") };
            return match self.rng.u32(..6) {
                0 => (format!("option<{inner}>"), attributes),
                1 => (format!("array<{inner}, {}>", self.pick("0;1;3;4;17;33")), each),
                2 => (format!("list<{inner}>"), list(&["max=3", &each])),
                3 => (format!("set<{inner}>"), list(&["max=3", &each])),
                4 => {
                    let (other, its) = self.ty(depth - 1);
                    (format!("({inner} [{attributes}], {other} [{its}])"), String::new())
                }
                _ => {
                    let (key, attributes) = if self.one_in(2) { self.ty(1) } else { ("u8".to_owned(), String::new()) };
                    let key_attributes = if attributes.is_empty() { attributes } else { format!("key({attributes})") };
                    (format!("map<{key}, {inner}>"), list(&["max=2", &key_attributes, &each]))
                }
            };
        }
        let (ty, attributes) = match self.rng.u32(..10) {
            0..3 if !self.values.is_empty() => (*self.rng.choice(&self.values).unwrap(), ""),
            0..4 => (self.pick("u8;u16;u32;u64;i8;i16;i32;i64"), self.pick(INTEGER)),
            4 => (self.pick("f32;f64"), self.pick(";step=0.1;angle,bits=9;range=-1..=3,bits=5;range=1..=2,step=0.3")),
            5 => (self.pick("vec2;vec3;vec4"), self.pick(";unit,bits=8;range=-8..=8,step=0.01")),
            6 => ("quat", self.pick(";bits=9")),
            7 => (self.pick("string;bytes;token"), self.pick("max=1;max=300")),
            8 => ("duration", self.pick(";step=0.01;range=0..=60,step=1/60;range=1..=2,bits=5,clamp;default=0.25")),
            _ => (self.pick("bool;ref;ref<Anchor>;client;tick;()"), ""),
        };
        (ty.to_owned(), attributes.to_owned())
    }
}

/// The parts that are not empty, with commas between them.
fn list(parts: &[&str]) -> String {
    Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(", ")
}
