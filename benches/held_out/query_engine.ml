(* Twin of query_engine.lam: filters, hash joins, grouping and sorting, run on the tables of a wholesaler. *)

type value = Null | Int of int | Real of float | Text of string
type row = value array
type table = { header : string list; rows : row array }
type operator = Add | Subtract | Multiply | Less | Equal | And

type expression =
  | Column of string
  | Literal of value
  | Binary of expression * operator * expression
  | Contains of expression * string
  | Choice of expression * expression * expression

type summary = Count | Sum | Mean | Greatest
type join_kind = Inner | Outer
type direction = Ascending | Descending
type aggregate = { name : string; kind : summary; argument : expression }
type accumulator = { mutable count : int; mutable total : value }

type plan =
  | Scan of table
  | Filter of plan * expression
  | Project of plan * (string * expression) list
  | Join of join_kind * plan * string * plan * string
  | Group of plan * string list * aggregate list
  | Sort of plan * (string * direction) list

(* A plan that is ready to run: [each] hands its rows to a consumer. *)
type stream = { columns : string list; each : (row -> unit) -> unit }

(* Values and expressions *)

let same a b =
  match a, b with
  | Null, Null -> true
  | Int x, Int y -> x = y
  | Real x, Real y -> x = y
  | Text x, Text y -> String.equal x y
  | _ -> false

module By_value = Hashtbl.Make (struct type t = value let equal = same let hash = Hashtbl.hash end)
module By_values = Hashtbl.Make (struct type t = value list let equal = List.equal same let hash = Hashtbl.hash end)

let to_real = function Int n -> float n | Real x -> x | _ -> failwith "not a number"
let truth holds = if holds then Int 1 else Int 0
let is_true = function Int n -> n <> 0 | _ -> false

let order a b =
  match a, b with
  | Null, Null -> 0
  | Null, _ -> -1
  | _, Null -> 1
  | Int x, Int y -> Int.compare x y
  | Text x, Text y -> String.compare x y
  | _ -> Float.compare (to_real a) (to_real b)

let apply op a b =
  match op, a, b with
  | _, Null, _ | _, _, Null -> Null
  | Add, Int x, Int y -> Int (x + y)
  | Subtract, Int x, Int y -> Int (x - y)
  | Multiply, Int x, Int y -> Int (x * y)
  | Add, _, _ -> Real (to_real a +. to_real b)
  | Subtract, _, _ -> Real (to_real a -. to_real b)
  | Multiply, _, _ -> Real (to_real a *. to_real b)
  | Less, _, _ -> truth (order a b < 0)
  | Equal, _, _ -> truth (order a b = 0)
  | And, _, _ -> truth (is_true a && is_true b)

let position columns name =
  match List.find_index (String.equal name) columns with Some index -> index | None -> failwith ("no column " ^ name)

let contains text part =
  let rec matches at i = i = String.length part || (text.[at + i] = part.[i] && matches at (i + 1)) in
  let rec search at = at + String.length part <= String.length text && (matches at 0 || search (at + 1)) in
  search 0

(* Looks up the column names once, and gives a function of a row. *)
let rec bind columns : expression -> row -> value = function
  | Column name ->
    let index = position columns name in
    fun r -> r.(index)
  | Literal v -> fun _ -> v
  | Binary (left, op, right) ->
    let a = bind columns left and b = bind columns right in
    fun r -> apply op (a r) (b r)
  | Contains (subject, part) ->
    let get = bind columns subject in
    fun r -> (match get r with Text text -> truth (contains text part) | _ -> Null)
  | Choice (condition, yes, no) ->
    let holds = bind columns condition and a = bind columns yes and b = bind columns no in
    fun r -> if is_true (holds r) then a r else b r

let accumulate state kind = function
  | Null -> ()
  | v ->
    state.count <- state.count + 1;
    match kind with
    | Count -> ()
    | Sum | Mean -> state.total <- (if state.count = 1 then v else apply Add state.total v)
    | Greatest -> if order v state.total > 0 then state.total <- v

let outcome state = function
  | Count -> Int state.count
  | Mean when state.count > 0 -> Real (to_real state.total /. float state.count)
  | _ -> state.total

(* Operators *)

let filter input condition =
  let holds = bind input.columns condition in
  { input with each = (fun emit -> input.each (fun r -> if is_true (holds r) then emit r)) }

let project input outputs =
  let getters = outputs |> List.map (fun (_, e) -> bind input.columns e) |> Array.of_list in
  let each emit = input.each (fun r -> emit (Array.map (fun get -> get r) getters)) in
  { columns = List.map fst outputs; each }

let join kind left left_key right right_key =
  let probe = position left.columns left_key and build = position right.columns right_key in
  let padding = Array.make (List.length right.columns) Null in
  let each emit =
    let index = By_value.create 1024 in
    right.each (fun r -> By_value.add index r.(build) r);
    left.each (fun r ->
      match By_value.find_all index r.(probe) with
      | [] -> if kind = Outer then emit (Array.append r padding)
      | partners -> List.iter (fun partner -> emit (Array.append r partner)) partners) in
  { columns = left.columns @ right.columns; each }

let group input keys aggregates =
  let positions = List.map (position input.columns) keys in
  let kinds = aggregates |> List.map (fun a -> a.kind) |> Array.of_list in
  let arguments = aggregates |> List.map (fun a -> bind input.columns a.argument) |> Array.of_list in
  let each emit =
    let groups = By_values.create 1024 and in_order = Dynarray.create () in
    let states_of key =
      match By_values.find_opt groups key with
      | Some states -> states
      | None ->
        let states = Array.map (fun _ -> { count = 0; total = Null }) kinds in
        By_values.add groups key states;
        Dynarray.add_last in_order (key, states);
        states in
    input.each (fun r ->
      let states = states_of (List.map (fun i -> r.(i)) positions) in
      Array.iteri (fun i state -> accumulate state kinds.(i) (arguments.(i) r)) states);
    in_order |> Dynarray.iter (fun (key, states) ->
      emit (Array.append (Array.of_list key) (Array.map2 outcome states kinds))) in
  { columns = keys @ List.map (fun a -> a.name) aggregates; each }

let sort input keys =
  let criteria = List.map (fun (name, way) -> position input.columns name, way) keys in
  let rec by_keys criteria (a : row) (b : row) =
    match criteria with
    | [] -> 0
    | (i, way) :: rest ->
      let sign = order a.(i) b.(i) in
      if sign = 0 then by_keys rest a b else if way = Ascending then sign else -sign in
  let each emit =
    let gathered = Dynarray.create () in
    input.each (Dynarray.add_last gathered);
    let rows = Dynarray.to_array gathered in
    Array.stable_sort (fun a b -> by_keys criteria a b) rows;
    Array.iter emit rows in
  { input with each }

let rec prepare = function
  | Scan source -> { columns = source.header; each = (fun emit -> Array.iter emit source.rows) }
  | Filter (input, condition) -> filter (prepare input) condition
  | Project (input, outputs) -> project (prepare input) outputs
  | Join (kind, left, left_key, right, right_key) -> join kind (prepare left) left_key (prepare right) right_key
  | Group (input, keys, aggregates) -> group (prepare input) keys aggregates
  | Sort (input, keys) -> sort (prepare input) keys

(* The data and the queries *)

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let countries = [| "Brazil"; "Canada"; "Egypt"; "France"; "India"; "Japan"; "Kenya"; "Peru" |]
let materials = [| "brass"; "copper"; "nickel"; "oak"; "rubber"; "steel" |]
let shapes = [| "bolt"; "bracket"; "hinge"; "pipe"; "valve"; "washer"; "wheel" |]
let carrier_names = [| "air"; "rail"; "road"; "sea" |]
let pick words = words.(random (Array.length words))
let generate columns count make = Scan { header = String.split_on_char ' ' columns; rows = Array.init count make }

let queries size =
  let customers = generate "customer name country" size (fun id ->
    let name = "Customer " ^ string_of_int (random 1000000) in
    [| Int id; Text name; Text (pick countries) |]) in
  let parts = generate "part title cost" size (fun id ->
    let material = pick materials in
    let shape = pick shapes in
    let title = Printf.sprintf "%s %s %d" material shape (random 50) in
    [| Int id; Text title; Int (1 + random 90) |]) in
  let orders = generate "order buyer day" (size * 5) (fun id ->
    let buyer = random size in
    [| Int id; Int buyer; Int (random 730) |]) in
  let lines = generate "in_order item quantity price discount carrier" (size * 20) (fun id ->
    let item = random size in
    let quantity = 1 + random 40 in
    let price = float (500 + random 15000) /. 100.0 in
    let discount = if random 3 = 0 then Real (float (random 20) /. 100.0) else Null in
    [| Int (id / 4); Int item; Int quantity; Real price; discount; Text (pick carrier_names) |]) in

  let gross = Binary (Column "quantity", Multiply, Column "price") in
  let discounted = Binary (Literal (Int 0), Less, Column "discount") in
  let reduced = Binary (gross, Multiply, Binary (Literal (Int 1), Subtract, Column "discount")) in
  let net = Choice (discounted, reduced, gross) in
  let revenue = { name = "revenue"; kind = Sum; argument = net } in

  let rebate = { name = "rebate"; kind = Mean; argument = Column "discount" } in
  let carriers = Group (lines, [ "carrier" ], [ revenue; rebate ]) in

  let early = Filter (orders, Binary (Column "day", Less, Literal (Int 365))) in
  let sales = Join (Inner, lines, "in_order", Join (Inner, early, "buyer", customers, "customer"), "order") in
  let markets = Group (sales, [ "country"; "carrier" ], [ revenue ]) in

  let activity = Group (Join (Outer, customers, "customer", orders, "buyer"), [ "customer"; "name" ], [
    { name = "orders"; kind = Count; argument = Column "order" };
    { name = "latest"; kind = Greatest; argument = Column "day" } ]) in

  let by_air = Binary (Column "carrier", Equal, Literal (Text "air")) in
  let wanted = Binary (by_air, And, Contains (Column "title", "er ")) in
  let margins = Project (Filter (Join (Inner, lines, "item", parts, "part"), wanted), [
    "title", Column "title";
    "margin", Binary (net, Subtract, Binary (Column "quantity", Multiply, Column "cost")) ]) in

  let baskets = Group (lines, [ "in_order" ], [ revenue ]) in
  [ "carriers", Sort (carriers, [ "carrier", Ascending ]);
    "markets", Sort (markets, [ "country", Ascending; "revenue", Descending ]);
    "activity", Sort (activity, [ "orders", Descending; "name", Ascending ]);
    "margins", Sort (margins, [ "title", Ascending; "margin", Descending ]);
    "baskets", Filter (baskets, Binary (Literal (Int 9000), Less, Column "revenue")) ]

let mix sum n = (sum * 31 + n) land 0xffffffff

let digest sum = function
  | Null -> mix sum 7
  | Int n -> mix sum n
  | Real x -> mix sum (int_of_float (x *. 100.0))
  | Text text -> String.fold_left (fun sum c -> mix sum (Char.code c)) sum text

let () =
  queries (int_of_string Sys.argv.(1)) |> List.iter (fun (name, query) ->
    let count = ref 0 and sum = ref 0 in
    (prepare query).each (fun r -> incr count; sum := Array.fold_left digest !sum r);
    Printf.printf "%s: %d rows, checksum %d\n" name !count !sum)
