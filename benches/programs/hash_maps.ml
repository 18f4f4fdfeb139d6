(* Twin of hash_maps.lam. The tables are made by the functor, to spare OCaml its polymorphic comparison. *)

module Places = Hashtbl.Make (struct
  type t = int * int
  let equal ((a, b) : t) (c, d) = a = c && b = d
  let hash = Hashtbl.hash
end)

module Ints = Hashtbl.Make (Int)

let walk steps =
  let visits = Places.create 16 in
  let seed = ref 1 and x = ref 0 and y = ref 0 and most = ref 0 in
  for _ = 1 to steps do
    seed := !seed * 48271 mod 2147483647;
    x := !x + !seed mod 3 - 1;
    y := !y + !seed / 3 mod 3 - 1;
    let place = (!x, !y) in
    let count =
      match Places.find_opt visits place with
      | Some count -> incr count; !count
      | None -> Places.add visits place (ref 1); 1
    in
    most := Int.max !most count
  done;
  Printf.printf "%d places, at most %d visits\n" (Places.length visits) !most

let churn steps =
  let opened = Ints.create 16 in
  let seed = ref 2 and waited = ref 0 in
  for step = 1 to steps do
    seed := !seed * 48271 mod 2147483647;
    let key = !seed mod 100000 in
    match Ints.find_opt opened key with
    | Some since -> waited := !waited + step - since; Ints.remove opened key
    | None -> Ints.add opened key step
  done;
  Printf.printf "%d open, %d waited\n" (Ints.length opened) !waited

let () =
  let steps = int_of_string Sys.argv.(1) in
  walk steps;
  churn steps
