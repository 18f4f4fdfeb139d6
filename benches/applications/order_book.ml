(* Twin of order_book.lam: an exchange's matching engine. *)
module Ranks = Map.Make (Int)
module Ids = Hashtbl.Make (Int)
module Names = Hashtbl.Make (String)

type side = Buy | Sell

(* Prices are in cents. An order without a limit takes any price, and never rests in the book. *)
type request = { id : int; account : string; symbol : string; side : side; quantity : int; limit : int option }
type message = Place of request | Cancel of int | Reduce of int * int

type account = {
  name : string; mutable orders : int; mutable fills : int; mutable cash : int; positions : int Names.t }

type order = { order_id : int; owner : account; mutable remaining : int; level : level }

(* The orders at one price, oldest first. A cancelled one stays in the queue, with nothing remaining. *)
and level = { ladder : ladder; price : int; mutable volume : int; queue : order Queue.t }

(* One side of a book. Its levels are keyed by [rank]. *)
and ladder = { holds : side; mutable levels : level Ranks.t }

type book = { ticker : string; bids : ladder; asks : ladder; mutable last_price : int }
type trade = { book : book; buyer : account; seller : account; size : int; paid : int }

type exchange = {
  books : book Names.t; accounts : account Names.t; live : order Ids.t; trades : trade Dynarray.t;
  mutable cancelled : int; mutable too_late : int; mutable malformed : int }

(* The messages of a day *)

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound

let generate messages accounts symbols =
  let text = Buffer.create 4096 in
  let prices = Array.init symbols (fun _ -> 5000 + random 20000) in
  for id = 1 to messages do
    let kind = random 100 in
    if kind < 22 then Printf.bprintf text "CANCEL %d\n" (id - random (Int.min id 5000))
    else if kind < 28 then
      let target = id - random (Int.min id 5000) in
      Printf.bprintf text "REDUCE %d %d\n" target (1 + random 200)
    else begin
      let account = random accounts in
      let symbol = random (1 + random symbols) in
      let quantity = 1 + random 500 in
      let side = if random 2 = 0 then "BUY" else "SELL" in
      prices.(symbol) <- Int.max 1000 (prices.(symbol) + random 3 - 1);
      let margin = random (1 + random 400) - 15 in
      let price = if side = "BUY" then prices.(symbol) - margin else prices.(symbol) + margin in
      Printf.bprintf text "%s %d trader-%d SYM%d %d " side id account symbol quantity;
      if kind < 34 then Buffer.add_string text "MARKET\n"
      else if random 500 = 0 then Buffer.add_string text "n/a\n"
      else Printf.bprintf text "%d.%02d\n" (price / 100) (price mod 100)
    end
  done;
  Buffer.contents text

(* Parsing: each function raises [Failure] on bad text. *)

let parse_price text =
  match String.split_on_char '.' text with
  | [ whole; cents ] -> int_of_string whole * 100 + int_of_string cents
  | _ -> failwith "bad price"

let parse_side = function "BUY" -> Buy | "SELL" -> Sell | _ -> failwith "bad side"

let parse line =
  match String.split_on_char ' ' line with
  | [ "CANCEL"; id ] -> Cancel (int_of_string id)
  | [ "REDUCE"; id; quantity ] -> Reduce (int_of_string id, int_of_string quantity)
  | [ side; id; account; symbol; quantity; price ] ->
    let limit = if price = "MARKET" then None else Some (parse_price price) in
    Place { id = int_of_string id; account; symbol; side = parse_side side; quantity = int_of_string quantity; limit }
  | _ -> failwith "bad message"

(* Matching *)

(* The better a price is among those of its side, the lower its rank. *)
let rank side price = if side = Buy then -price else price

(* Takes some quantity off a resting order, and drops the order and its level once they are empty. *)
let shrink market resting quantity =
  let level = resting.level in
  resting.remaining <- resting.remaining - quantity;
  level.volume <- level.volume - quantity;
  if resting.remaining = 0 then Ids.remove market.live resting.order_id;
  if level.volume = 0 then
    let ladder = level.ladder in
    ladder.levels <- Ranks.remove (rank ladder.holds level.price) ladder.levels

(* Trades against the best prices of the other side, and gives the quantity that is left. *)
let match_request market book taker request =
  let other = if request.side = Buy then book.asks else book.bids in
  let acceptable best = match request.limit with Some limit -> best <= rank other.holds limit | None -> true in
  let rec fill wanted =
    if wanted = 0 then 0
    else
      match Ranks.min_binding_opt other.levels with
      | Some (best, level) when acceptable best ->
        let resting = Queue.peek level.queue in
        let size = Int.min wanted resting.remaining in
        if size > 0 then begin
          let buyer, seller = if request.side = Buy then (taker, resting.owner) else (resting.owner, taker) in
          Dynarray.add_last market.trades { book; buyer; seller; size; paid = level.price };
          book.last_price <- level.price;
          shrink market resting size
        end;
        if resting.remaining = 0 then ignore (Queue.pop level.queue);
        fill (wanted - size)
      | _ -> wanted in
  fill request.quantity

let level_at ladder price =
  let key = rank ladder.holds price in
  match Ranks.find_opt key ladder.levels with
  | Some found -> found
  | None ->
    let fresh = { ladder; price; volume = 0; queue = Queue.create () } in
    ladder.levels <- Ranks.add key fresh ladder.levels;
    fresh

let find_or_add table name make =
  match Names.find_opt table name with
  | Some found -> found
  | None -> let fresh = make name in Names.add table name fresh; fresh

let new_ladder holds = { holds; levels = Ranks.empty }
let new_book ticker = { ticker; bids = new_ladder Buy; asks = new_ladder Sell; last_price = 0 }
let new_account name = { name; orders = 0; fills = 0; cash = 0; positions = Names.create 16 }

let place market request =
  let book = find_or_add market.books request.symbol new_book in
  let owner = find_or_add market.accounts request.account new_account in
  owner.orders <- owner.orders + 1;
  let remaining = match_request market book owner request in
  match request.limit with
  | Some price when remaining > 0 ->
    let level = level_at (if request.side = Buy then book.bids else book.asks) price in
    let resting = { order_id = request.id; owner; remaining; level } in
    Queue.push resting level.queue;
    level.volume <- level.volume + remaining;
    Ids.replace market.live request.id resting
  | _ -> ()

let withdraw market id quantity =
  match Ids.find_opt market.live id with
  | Some resting ->
    shrink market resting (Int.min quantity resting.remaining);
    if resting.remaining = 0 then market.cancelled <- market.cancelled + 1
  | None -> market.too_late <- market.too_late + 1

let handle market line =
  match parse line with
  | Place request -> place market request
  | Cancel id -> withdraw market id max_int
  | Reduce (id, quantity) -> withdraw market id quantity
  | exception Failure _ -> market.malformed <- market.malformed + 1

(* The report *)

let settle account symbol bought price =
  account.fills <- account.fills + 1;
  account.cash <- account.cash - bought * price;
  Names.replace account.positions symbol (Option.value (Names.find_opt account.positions symbol) ~default:0 + bought)

(* An account's cash, and its positions at their last prices. *)
let profit market account =
  let add symbol held sum = sum + held * (Names.find market.books symbol).last_price in
  Names.fold add account.positions account.cash

(* A line for each account, the most profitable first. *)
let report market =
  market.trades |> Dynarray.iter (fun t ->
    settle t.buyer t.book.ticker t.size t.paid;
    settle t.seller t.book.ticker (-t.size) t.paid);
  Names.fold (fun _ account rows -> (profit market account, account) :: rows) market.accounts []
  |> List.sort (fun (x, a) (y, b) -> if x <> y then Int.compare y x else String.compare a.name b.name)
  |> List.map (fun (gain, a) -> Printf.sprintf "%-14s %6d orders %6d trades %12d cents" a.name a.orders a.fills gain)

let argument position = int_of_string Sys.argv.(position)

let () =
  let market = {
    books = Names.create 16; accounts = Names.create 16; live = Ids.create 16; trades = Dynarray.create ();
    cancelled = 0; too_late = 0; malformed = 0 } in
  generate (argument 1) (argument 2) (argument 3)
  |> String.split_on_char '\n'
  |> List.iter (fun line -> if line <> "" then handle market line);
  let add_levels _ book sum = sum + Ranks.cardinal book.bids.levels + Ranks.cardinal book.asks.levels in
  Printf.printf "%d trades, %d orders left at %d levels\n" (Dynarray.length market.trades) (Ids.length market.live)
    (Names.fold add_levels market.books 0);
  Printf.printf "%d cancelled, %d too late, %d malformed\n" market.cancelled market.too_late market.malformed;
  let lines = report market in
  List.iter print_endline (List.take 3 lines);
  let mix sum c = (sum * 31 + Char.code c) mod 1000000007 in
  Printf.printf "checksum %d\n" (List.fold_left (String.fold_left mix) 0 lines)
