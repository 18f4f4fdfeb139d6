(* Twin of path_tracer.lam: a path tracer with a bounding-volume hierarchy. *)

type vec = { x : float; y : float; z : float }
type ray = { origin : vec; direction : vec }
type bounds = { low : vec; high : vec }
type shape = Sphere of vec * float | Triangle of vec * vec * vec | Box of bounds
type material = Matte of vec | Checkered of vec * vec | Metal of vec * float | Glass of float | Lamp of vec
type body = { shape : shape; material : material; bounds : bounds }
type hit = { distance : float; normal : vec; surface : material }
type hierarchy = Leaf of body | Branch of bounds * int * hierarchy * hierarchy

let near = 0.001
let far = 1e30
let max_bounces = 8
let seed = ref 1
let rays_traced = ref 0

let random low high =
  seed := !seed * 48271 mod 2147483647;
  low +. (high -. low) *. (float !seed /. 2147483647.)

(* Vectors *)

let fmin (a : float) b = if b < a then b else a
let fmax (a : float) b = if b > a then b else a
let vec x y z = { x; y; z }
let ( +| ) a b = vec (a.x +. b.x) (a.y +. b.y) (a.z +. b.z)
let ( -| ) a b = vec (a.x -. b.x) (a.y -. b.y) (a.z -. b.z)
let negate a = vec (-.a.x) (-.a.y) (-.a.z)
let scale a k = vec (a.x *. k) (a.y *. k) (a.z *. k)
let times a b = vec (a.x *. b.x) (a.y *. b.y) (a.z *. b.z)
let dot a b = a.x *. b.x +. a.y *. b.y +. a.z *. b.z
let cross a b = vec (a.y *. b.z -. a.z *. b.y) (a.z *. b.x -. a.x *. b.z) (a.x *. b.y -. a.y *. b.x)
let unit a = scale a (1. /. sqrt (dot a a))
let lowest a b = vec (fmin a.x b.x) (fmin a.y b.y) (fmin a.z b.z)
let highest a b = vec (fmax a.x b.x) (fmax a.y b.y) (fmax a.z b.z)
let reciprocal a = vec (1. /. a.x) (1. /. a.y) (1. /. a.z)
let along a axis = if axis = 0 then a.x else if axis = 1 then a.y else a.z
let reflect a normal = a -| scale normal (2. *. dot a normal)
let point_at r distance = r.origin +| scale r.direction distance

let random_vec low high =
  let x = random low high in
  let y = random low high in
  vec x y (random low high)

let rec random_direction () =
  let v = random_vec (-1.) 1. in
  if dot v v <= 1. then unit v else random_direction ()

(* Shapes *)

let bounds_of = function
  | Sphere (centre, r) -> { low = centre -| vec r r r; high = centre +| vec r r r }
  | Triangle (a, b, c) -> { low = lowest a (lowest b c); high = highest a (highest b c) }
  | Box box -> box

(* The distances at which a ray enters and leaves a box. It misses if the first is the greater. *)
let crossing box origin inverse =
  let a = times (box.low -| origin) inverse and b = times (box.high -| origin) inverse in
  let near = lowest a b and far = highest a b in
  (fmax near.x (fmax near.y near.z), fmin far.x (fmin far.y far.z))

let first_ahead a b = if a > near then a else if b > near then b else far

(* How far a ray travels to a shape; [far] if it misses. *)
let distance_to shape r inverse =
  match shape with
  | Sphere (centre, radius) ->
    let offset = r.origin -| centre in
    let half = dot offset r.direction in
    let discriminant = half *. half -. (dot offset offset -. radius *. radius) in
    if discriminant < 0. then far
    else
      let root = sqrt discriminant in
      first_ahead (-.half -. root) (-.half +. root)
  | Triangle (a, b, c) ->
    let ab = b -| a and ac = c -| a in
    let p = cross r.direction ac in
    let determinant = dot ab p in
    if Float.abs determinant < 1e-12 then far
    else
      let offset = r.origin -| a in
      let q = cross offset ab in
      let u = dot offset p /. determinant and v = dot r.direction q /. determinant in
      if u < 0. || v < 0. || u +. v > 1. then far else first_ahead (dot ac q /. determinant) far
  | Box box ->
    let enter, leave = crossing box r.origin inverse in
    if enter > leave then far else first_ahead enter leave

let normal_at shape point =
  match shape with
  | Sphere (centre, radius) -> scale (point -| centre) (1. /. radius)
  | Triangle (a, b, c) -> unit (cross (b -| a) (c -| a))
  | Box { low; high } ->
    let d = times (point -| scale (low +| high) 0.5) (reciprocal (high -| low)) in
    if Float.abs d.x > Float.abs d.y && Float.abs d.x > Float.abs d.z then unit (vec d.x 0. 0.)
    else unit (if Float.abs d.y > Float.abs d.z then vec 0. d.y 0. else vec 0. 0. d.z)

(* The hierarchy *)

(* Splits the bodies in half along the axis on which they spread furthest. *)
let rec build bodies =
  let count = Array.length bodies in
  if count = 1 then Leaf bodies.(0)
  else
    let enclose all b = { low = lowest all.low b.bounds.low; high = highest all.high b.bounds.high } in
    let all = Array.fold_left enclose bodies.(0).bounds bodies in
    let size = all.high -| all.low in
    let axis = if size.x > size.y && size.x > size.z then 0 else if size.y > size.z then 1 else 2 in
    Array.stable_sort (fun a b -> Float.compare (along a.bounds.low axis) (along b.bounds.low axis)) bodies;
    let half = count / 2 in
    Branch (all, axis, build (Array.sub bodies 0 half), build (Array.sub bodies half (count - half)))

(* The nearest hit in [tree], if it is nearer than [best]; otherwise [best]. *)
let rec nearest tree r inverse best =
  let limit = match best with Some h -> h.distance | None -> far in
  match tree with
  | Leaf { shape; material; _ } ->
    let distance = distance_to shape r inverse in
    if distance >= limit then best
    else Some { distance; normal = normal_at shape (point_at r distance); surface = material }
  | Branch (box, axis, left, right) ->
    let enter, leave = crossing box r.origin inverse in
    if enter > leave || leave < near || enter > limit then best
    else
      let first, second = if along r.direction axis > 0. then (left, right) else (right, left) in
      nearest second r inverse (nearest first r inverse best)

(* Light *)

(* Where a ray goes on from glass. [normal] faces the ray, and [ratio] is that of the refractive indices. *)
let through_glass direction normal ratio =
  let cosine = -.dot direction normal in
  let remainder = 1. -. ratio *. ratio *. (1. -. cosine *. cosine) in
  let grazing = 1. -. cosine in
  let reflectance = 0.04 +. 0.96 *. grazing *. grazing *. grazing *. grazing *. grazing in
  if remainder < 0. || random 0. 1. < reflectance then reflect direction normal
  else scale direction ratio +| scale normal (ratio *. cosine -. sqrt remainder)

let sky direction =
  let height = 0.5 *. (direction.y +. 1.) in
  scale (vec 1. 1. 1.) (1. -. height) +| scale (vec 0.5 0.7 1.) height

let rec radiance scene r bounces =
  if bounces = max_bounces then vec 0. 0. 0.
  else begin
    incr rays_traced;
    match nearest scene r (reciprocal r.direction) None with
    | None -> sky r.direction
    | Some h ->
      let point = point_at r h.distance in
      let outside = dot r.direction h.normal < 0. in
      let normal = if outside then h.normal else negate h.normal in
      let bounce tint direction =
        times tint (radiance scene { origin = point; direction = unit direction } (bounces + 1)) in
      match h.surface with
      | Matte colour -> bounce colour (normal +| random_direction ())
      | Checkered (even, odd) ->
        bounce (if (truncate point.x + truncate point.z) mod 2 = 0 then even else odd) (normal +| random_direction ())
      | Metal (colour, blur) -> bounce colour (reflect r.direction normal +| scale (random_direction ()) blur)
      | Glass index -> bounce (vec 1. 1. 1.) (through_glass r.direction normal (if outside then 1. /. index else index))
      | Lamp colour -> colour
  end

(* The scene *)

let random_material () =
  let kind = random 0. 1. in
  if kind < 0.55 then Matte (random_vec 0.1 0.9)
  else if kind < 0.8 then
    let colour = random_vec 0.5 1. in
    Metal (colour, random 0. 0.4)
  else if kind < 0.95 then Glass (random 1.3 1.7)
  else Lamp (random_vec 2. 6.)

let random_shape reach =
  let x = random (-.reach) reach in
  let y = random 0.3 3. in
  let at = vec x y (random (-.reach) reach) in
  let kind = random 0. 1. in
  if kind < 0.4 then Sphere (at, random 0.2 0.6)
  else if kind < 0.8 then
    let second = at +| random_vec (-1.2) 1.2 in
    Triangle (at, second, at +| random_vec (-1.2) 1.2)
  else Box { low = at; high = at +| random_vec 0.3 0.9 }

let make_body shape material = { shape; material; bounds = bounds_of shape }

(* Shapes scattered above a floor of tiles. *)
let make_scene count =
  let reach = truncate (sqrt (float count) /. 8. +. 1.) * 4 in
  let bodies = Dynarray.init count (fun _ ->
    let shape = random_shape (float reach) in
    make_body shape (random_material ())) in
  let floor = Checkered (vec 0.8 0.8 0.8, vec 0.2 0.3 0.1) in
  for x = -reach / 4 to reach / 4 - 1 do
    for z = -reach / 4 to reach / 4 - 1 do
      let low = vec (float (4 * x)) (-1.) (float (4 * z)) in
      Dynarray.add_last bodies (make_body (Box { low; high = low +| vec 4. 1. 4. }) floor)
    done
  done;
  build (Dynarray.to_array bodies)

let render scene width height samples =
  let eye = vec 13. 9. 17. in
  let forward = unit (negate eye) in
  let right = unit (cross forward (vec 0. 1. 0.)) in
  let up = cross right forward in
  Array.init (width * height) (fun pixel ->
    let sum = ref (vec 0. 0. 0.) in
    for _ = 1 to samples do
      let u = (float (pixel mod width - width / 2) +. random 0. 1.) /. float width in
      let v = (float (height / 2 - pixel / width) +. random 0. 1.) /. float width in
      sum := !sum +| radiance scene { origin = eye; direction = unit (forward +| scale right u +| scale up v) } 0
    done;
    scale !sum (1. /. float samples))

let to_byte light = truncate (255. *. sqrt (fmin light 1.))
let argument position = int_of_string Sys.argv.(position)

let () =
  let width = argument 2 in
  let height = width * 3 / 4 in
  let image = render (make_scene (argument 1)) width height (argument 3) in
  let total = ref (vec 0. 0. 0.) and checksum = ref 0 in
  image |> Array.iter (fun pixel ->
    total := !total +| pixel;
    for axis = 0 to 2 do
      checksum := (!checksum * 31 + to_byte (along pixel axis)) mod 1000000007
    done);
  let mean = scale !total (1. /. float (Array.length image)) in
  Printf.printf "%d x %d pixels, %d rays\n" width height !rays_traced;
  Printf.printf "mean colour %.6f %.6f %.6f\n" mean.x mean.y mean.z;
  Printf.printf "checksum %d\n" !checksum
