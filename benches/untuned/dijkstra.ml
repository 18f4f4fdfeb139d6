(* Twin of dijkstra.lam. OCaml 5.3 has no priority queue, so this holds a binary heap in a Dynarray. *)
type edge = { target : int; weight : int }

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let less ((a, b) : int * int) (c, d) = a < c || (a = c && b < d)

let push h x =
  let rec up i =
    let p = (i - 1) / 2 in
    if i > 0 && less x (Dynarray.get h p) then (Dynarray.set h i (Dynarray.get h p); up p) else Dynarray.set h i x in
  Dynarray.add_last h x;
  up (Dynarray.length h - 1)

let pop h =
  let top = Dynarray.get h 0 in
  let x = Dynarray.pop_last h in
  let n = Dynarray.length h in
  let rec down i =
    let c = 2 * i + 1 in
    let c = if c + 1 < n && less (Dynarray.get h (c + 1)) (Dynarray.get h c) then c + 1 else c in
    if c < n && less (Dynarray.get h c) x then (Dynarray.set h i (Dynarray.get h c); down c) else Dynarray.set h i x in
  if n > 0 then down 0;
  top

let distances graph source =
  let best = Array.make (Array.length graph) max_int and queue = Dynarray.create () in
  best.(source) <- 0;
  push queue (0, source);
  while not (Dynarray.is_empty queue) do
    let distance, node = pop queue in
    if distance <= best.(node) then
      List.iter (fun e ->
        let through = distance + e.weight in
        if through < best.(e.target) then (best.(e.target) <- through; push queue (through, e.target))) graph.(node)
  done;
  best

let () =
  let nodes = int_of_string Sys.argv.(1) and sources = int_of_string Sys.argv.(2) in
  let graph = Array.make nodes [] in
  for node = 0 to nodes - 1 do
    for _ = 1 to 6 do
      let target = random nodes in
      graph.(node) <- { target; weight = 1 + random 100 } :: graph.(node)
    done
  done;
  let total = ref 0 in
  for source = 0 to sources - 1 do
    Array.iter (fun d -> if d < max_int then total := !total + d) (distances graph source)
  done;
  Printf.printf "%d\n" !total
