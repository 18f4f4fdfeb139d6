(* Twin of terrain_map.lam: a Delaunay mesh, the flow of rain over it, and simplified contour lines as SVG paths. *)

type point = { x : float; y : float }
type ground = { height : float; mutable water : float; mutable steepest : float }
type vertex = { id : int; at : point; ground : ground; mutable downhill : vertex option }

(* The corners go anticlockwise. Neighbour [i] lies across the side from corner [i] to the next. *)
type triangle = { corners : vertex array; neighbours : triangle array; mutable listed : bool }

(* The place where a contour level passes between two vertices. *)
type crossing = { level : int; below : int; above : int }
type segment = { entry : crossing; exit : crossing; start : point; mutable traced : bool }
type feature = Speck | Hill of int * point list | Hollow of int * point list

module Crossings = Hashtbl.Make (struct
  type t = crossing
  let equal a b = a.level = b.level && a.below = b.below && a.above = b.above
  let hash = Hashtbl.hash
end)

let side = 10000.0
let interval = 10.0
let tolerance = 4.0

(* Stands for a missing neighbour. *)
let nowhere = { corners = [||]; neighbours = [||]; listed = true }

(* Twice the area of a triangle; negative if its corners go clockwise. *)
let turn a b c = (b.x -. a.x) *. (c.y -. a.y) -. (b.y -. a.y) *. (c.x -. a.x)
let minus a b = { x = a.x -. b.x; y = a.y -. b.y }
let squared p = p.x *. p.x +. p.y *. p.y
let cross a b = a.x *. b.y -. a.y *. b.x
let distance a b = sqrt (squared (minus a b))
let new_vertex id at height = { id; at; ground = { height; water = 0.0; steepest = 0.0 }; downhill = None }

(* The survey *)

let seed = ref 1
let random () = seed := !seed * 48271 mod 2147483647; float !seed /. 2147483647.0
let blend a b share = a +. (b -. a) *. share

(* Rolling ground: random heights on a grid, with slopes between them. *)
let relief (cells, amplitude) =
  let grid = Array.init (cells + 1) (fun _ -> Array.init (cells + 1) (fun _ -> random () *. amplitude)) in
  fun p ->
    let x = p.x /. side *. float cells and y = p.y /. side *. float cells in
    let column = truncate x and row = truncate y in
    let near = blend grid.(row).(column) grid.(row).(column + 1) (x -. float column) in
    let far = blend grid.(row + 1).(column) grid.(row + 1).(column + 1) (x -. float column) in
    blend near far (y -. float row)

(* Random points, ordered to and fro in strips so that each is near the one before. *)
let survey count =
  let layers = List.map relief [ 5, 400.0; 17, 120.0; 61, 40.0; 200, 8.0 ] in
  let vertices = Array.init count (fun id ->
    let x = random () *. side in
    let at = { x; y = random () *. side } in
    new_vertex id at (List.fold_left (fun sum layer -> sum +. layer at) 0.0 layers)) in
  let strips = sqrt (float count) /. 2.0 in
  let along_route v =
    let strip = truncate (v.at.y /. side *. strips) in
    float strip *. side +. (if strip mod 2 = 0 then v.at.x else side -. v.at.x) in
  Array.stable_sort (fun a b -> Float.compare (along_route a) (along_route b)) vertices;
  vertices

(* The mesh *)

let in_circle t p =
  let a = minus t.corners.(0).at p and b = minus t.corners.(1).at p and c = minus t.corners.(2).at p in
  squared a *. cross b c +. squared b *. cross c a +. squared c *. cross a b > 0.0

let corner_index t v = if t.corners.(0) == v then 0 else if t.corners.(1) == v then 1 else 2

(* Walks to the triangle that holds a point. *)
let locate t p =
  let rec walk t i =
    if i = 3 then t
    else if turn t.corners.(i).at t.corners.((i + 1) mod 3).at p < 0.0 then walk t.neighbours.(i) 0
    else walk t (i + 1) in
  walk t 0

(* Replaces the triangles whose circles hold [v] with a fan around it, and gives one of the fan. *)
let insert near v =
  let rim = ref [] in
  let rec carve from to_ outside =
    if outside != nowhere && in_circle outside v.at then begin
      let i = corner_index outside from in
      let apex = outside.corners.((i + 1) mod 3) in
      carve from apex outside.neighbours.(i);
      carve apex to_ outside.neighbours.((i + 1) mod 3)
    end else rim := (from, to_, outside) :: !rim in
  let home = locate near v.at in
  for i = 0 to 2 do carve home.corners.(i) home.corners.((i + 1) mod 3) home.neighbours.(i) done;

  let fan = !rim |> List.rev_map (fun (from, to_, outside) ->
    let t = { corners = [| from; to_; v |]; neighbours = [| outside; nowhere; nowhere |]; listed = false } in
    if outside != nowhere then outside.neighbours.(corner_index outside to_) <- t;
    t) in
  let link t next = t.neighbours.(1) <- next; next.neighbours.(2) <- t; next in
  let first = List.hd fan in
  link (List.fold_left link first (List.tl fan)) first

(* The mesh lies in a frame at height 0, so every contour is a closed loop. *)
let triangulate vertices =
  let frame id x y = new_vertex id { x = x *. side; y = y *. side } 0.0 in
  let corners = [| frame (-1) (-1.0) (-1.0); frame (-2) 4.0 (-1.0); frame (-3) (-1.0) 4.0 |] in
  let last = Array.fold_left insert { corners; neighbours = Array.make 3 nowhere; listed = false } vertices in

  let mesh = Dynarray.create () and i = ref 0 in
  let visit t = if not t.listed then (t.listed <- true; Dynarray.add_last mesh t) in
  visit last;
  while !i < Dynarray.length mesh do
    Array.iter visit (Dynarray.get mesh !i).neighbours;
    incr i
  done;
  mesh

(* Rain *)

(* Lets rain run down the steepest edges. Gives the number of pits, and the length of the rivers. *)
let drain vertices mesh =
  mesh |> Dynarray.iter (fun { corners; _ } ->
    let area = turn corners.(0).at corners.(1).at corners.(2).at /. 2.0 in
    for i = 0 to 2 do
      let v = corners.(i) and other = corners.((i + 1) mod 3) in
      v.ground.water <- v.ground.water +. area /. 3.0;
      let slope = (v.ground.height -. other.ground.height) /. distance v.at other.at in
      if slope > v.ground.steepest then (v.ground.steepest <- slope; v.downhill <- Some other)
    done);
  let from_top = Array.copy vertices and pits = ref 0 and rivers = ref 0.0 in
  Array.stable_sort (fun a b -> Float.compare b.ground.height a.ground.height) from_top;
  from_top |> Array.iter (fun v ->
    match v.downhill with
    | None -> incr pits
    | Some lower ->
      lower.ground.water <- lower.ground.water +. v.ground.water;
      if v.ground.water > 20000.0 then rivers := !rivers +. distance v.at lower.at);
  !pits, !rivers

(* Contours *)

let band v = truncate (v.ground.height /. interval)

(* The pieces of contour in each triangle, with the higher ground on their left. *)
let cut mesh =
  let segments = Dynarray.create () in
  mesh |> Dynarray.iter (fun { corners; _ } ->
    for i = 0 to 2 do
      let high = corners.(i) and low = corners.((i + 1) mod 3) and third = corners.((i + 2) mod 3) in
      for level = band low + 1 to band high do
        let share = (float level *. interval -. low.ground.height) /. (high.ground.height -. low.ground.height) in
        let start = { x = blend low.at.x high.at.x share; y = blend low.at.y high.at.y share } in
        let entry = { level; below = low.id; above = high.id } in
        let exit = if band third >= level then { entry with above = third.id } else { entry with below = third.id } in
        Dynarray.add_last segments { entry; exit; start; traced = false }
      done
    done);
  segments

(* Douglas and Peucker's method: the points from [first] to before [last] that matter, in front of [rest]. *)
let rec simplify line first last rest =
  let farthest = ref first and greatest = ref 0.0 in
  for i = first + 1 to last - 1 do
    let offset = Float.abs (turn line.(first) line.(last) line.(i)) in
    if offset > !greatest then (farthest := i; greatest := offset)
  done;
  if !greatest <= tolerance *. distance line.(first) line.(last) then line.(first) :: rest
  else simplify line first !farthest (simplify line !farthest last rest)

(* The last point of the loop repeats the first. *)
let classify level loop =
  let last = Array.length loop - 1 and area = ref 0.0 in
  for i = 0 to last - 1 do area := !area +. cross loop.(i) loop.(i + 1) /. 2.0 done;
  if Float.abs !area < 500.0 then Speck
  else
    let outline = simplify loop 0 (last / 2) (simplify loop (last / 2) last []) in
    if !area > 0.0 then Hill (level, outline) else Hollow (level, outline)

let trace segments =
  let by_entry = Crossings.create (Dynarray.length segments) and features = Dynarray.create () in
  Dynarray.iter (fun s -> Crossings.add by_entry s.entry s) segments;
  let rec follow s points =
    if s.traced then Array.of_list (List.rev (s.start :: points))
    else (s.traced <- true; follow (Crossings.find by_entry s.exit) (s.start :: points)) in
  segments |> Dynarray.iter (fun first ->
    if not first.traced then Dynarray.add_last features (classify first.entry.level (follow first [])));
  features

let draw features =
  let out = Buffer.create 1024 in
  let path style level outline =
    Printf.bprintf out "<path class='%s level%d' d='M" style level;
    List.iter (fun p -> Printf.bprintf out " %d,%d" (truncate p.x) (truncate p.y)) outline;
    Buffer.add_string out " Z'/>\n" in
  features |> Dynarray.iter (function
    | Speck -> ()
    | Hill (level, outline) -> path "hill" level outline
    | Hollow (level, outline) -> path "hollow" level outline);
  Buffer.contents out

let () =
  let vertices = survey (int_of_string Sys.argv.(1)) in
  let mesh = triangulate vertices in
  let pits, rivers = drain vertices mesh in
  Printf.printf "%d triangles, %d pits, %.1f m of rivers\n" (Dynarray.length mesh) pits rivers;
  let segments = cut mesh in
  let features = trace segments in
  Printf.printf "%d segments in %d loops\n" (Dynarray.length segments) (Dynarray.length features);
  let picture = draw features in
  let checksum = String.fold_left (fun sum c -> (sum * 31 + Char.code c) land 0xffffffff) 0 picture in
  Printf.printf "%d bytes, checksum %d\n" (String.length picture) checksum
