// Twin of path_tracer.lam: a path tracer with a bounding-volume hierarchy.

use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy)]
struct Bounds {
    low: Vec3,
    high: Vec3,
}

enum Shape {
    Sphere(Vec3, f64),
    Triangle(Vec3, Vec3, Vec3),
    Box(Bounds),
}

enum Material {
    Matte(Vec3),
    Checkered(Vec3, Vec3),
    Metal(Vec3, f64),
    Glass(f64),
    Lamp(Vec3),
}

struct Body {
    shape: Shape,
    material: Material,
    bounds: Bounds,
}

struct Hit<'a> {
    distance: f64,
    normal: Vec3,
    material: &'a Material,
}

enum Hierarchy<'a> {
    Leaf(&'a Body),
    Branch(Bounds, usize, Box<Hierarchy<'a>>, Box<Hierarchy<'a>>),
}

const NEAR: f64 = 0.001;
const FAR: f64 = 1e30;
const MAX_BOUNCES: u32 = 8;

// Vectors

fn vec3(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3 { x, y, z }
}

impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, b: Vec3) -> Vec3 {
        vec3(self.x + b.x, self.y + b.y, self.z + b.z)
    }
}

impl Sub for Vec3 {
    type Output = Vec3;
    fn sub(self, b: Vec3) -> Vec3 {
        vec3(self.x - b.x, self.y - b.y, self.z - b.z)
    }
}

impl Neg for Vec3 {
    type Output = Vec3;
    fn neg(self) -> Vec3 {
        vec3(-self.x, -self.y, -self.z)
    }
}

impl Mul<f64> for Vec3 {
    type Output = Vec3;
    fn mul(self, k: f64) -> Vec3 {
        vec3(self.x * k, self.y * k, self.z * k)
    }
}

impl Vec3 {
    fn times(self, b: Vec3) -> Vec3 {
        vec3(self.x * b.x, self.y * b.y, self.z * b.z)
    }

    fn dot(self, b: Vec3) -> f64 {
        self.x * b.x + self.y * b.y + self.z * b.z
    }

    fn cross(self, b: Vec3) -> Vec3 {
        vec3(self.y * b.z - self.z * b.y, self.z * b.x - self.x * b.z, self.x * b.y - self.y * b.x)
    }

    fn unit(self) -> Vec3 {
        self * (1.0 / self.dot(self).sqrt())
    }

    fn lowest(self, b: Vec3) -> Vec3 {
        vec3(self.x.min(b.x), self.y.min(b.y), self.z.min(b.z))
    }

    fn highest(self, b: Vec3) -> Vec3 {
        vec3(self.x.max(b.x), self.y.max(b.y), self.z.max(b.z))
    }

    fn reciprocal(self) -> Vec3 {
        vec3(1.0 / self.x, 1.0 / self.y, 1.0 / self.z)
    }

    fn along(self, axis: usize) -> f64 {
        match axis {
            0 => self.x,
            1 => self.y,
            _ => self.z,
        }
    }

    fn reflect(self, normal: Vec3) -> Vec3 {
        self - normal * (2.0 * self.dot(normal))
    }
}

impl Ray {
    fn at(&self, distance: f64) -> Vec3 {
        self.origin + self.direction * distance
    }
}

struct Random {
    seed: u64,
}

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.seed = self.seed * 48271 % 2147483647;
        low + (high - low) * (self.seed as f64 / 2147483647.0)
    }

    fn vec3(&mut self, low: f64, high: f64) -> Vec3 {
        vec3(self.between(low, high), self.between(low, high), self.between(low, high))
    }

    fn direction(&mut self) -> Vec3 {
        loop {
            let v = self.vec3(-1.0, 1.0);
            if v.dot(v) <= 1.0 {
                return v.unit();
            }
        }
    }
}

// Shapes

impl Bounds {
    /// The distances at which a ray enters and leaves the box. It misses if the first is the greater.
    fn crossing(&self, origin: Vec3, inverse: Vec3) -> (f64, f64) {
        let (a, b) = ((self.low - origin).times(inverse), (self.high - origin).times(inverse));
        let (near, far) = (a.lowest(b), a.highest(b));
        (near.x.max(near.y.max(near.z)), far.x.min(far.y.min(far.z)))
    }
}

fn first_ahead(a: f64, b: f64) -> f64 {
    if a > NEAR {
        a
    } else if b > NEAR {
        b
    } else {
        FAR
    }
}

impl Shape {
    fn bounds(&self) -> Bounds {
        match *self {
            Shape::Sphere(centre, r) => Bounds { low: centre - vec3(r, r, r), high: centre + vec3(r, r, r) },
            Shape::Triangle(a, b, c) => Bounds { low: a.lowest(b.lowest(c)), high: a.highest(b.highest(c)) },
            Shape::Box(bounds) => bounds,
        }
    }

    /// How far a ray travels to the shape; `FAR` if it misses.
    fn distance(&self, ray: &Ray, inverse: Vec3) -> f64 {
        match *self {
            Shape::Sphere(centre, radius) => {
                let offset = ray.origin - centre;
                let half = offset.dot(ray.direction);
                let discriminant = half * half - (offset.dot(offset) - radius * radius);
                if discriminant < 0.0 {
                    return FAR;
                }
                let root = discriminant.sqrt();
                first_ahead(-half - root, -half + root)
            }
            Shape::Triangle(a, b, c) => {
                let (ab, ac) = (b - a, c - a);
                let p = ray.direction.cross(ac);
                let determinant = ab.dot(p);
                if determinant.abs() < 1e-12 {
                    return FAR;
                }
                let offset = ray.origin - a;
                let q = offset.cross(ab);
                let (u, v) = (offset.dot(p) / determinant, ray.direction.dot(q) / determinant);
                if u < 0.0 || v < 0.0 || u + v > 1.0 {
                    return FAR;
                }
                first_ahead(ac.dot(q) / determinant, FAR)
            }
            Shape::Box(bounds) => {
                let (enter, leave) = bounds.crossing(ray.origin, inverse);
                if enter > leave {
                    FAR
                } else {
                    first_ahead(enter, leave)
                }
            }
        }
    }

    fn normal(&self, point: Vec3) -> Vec3 {
        match *self {
            Shape::Sphere(centre, radius) => (point - centre) * (1.0 / radius),
            Shape::Triangle(a, b, c) => (b - a).cross(c - a).unit(),
            Shape::Box(Bounds { low, high }) => {
                let d = (point - (low + high) * 0.5).times((high - low).reciprocal());
                if d.x.abs() > d.y.abs() && d.x.abs() > d.z.abs() {
                    vec3(d.x, 0.0, 0.0).unit()
                } else if d.y.abs() > d.z.abs() {
                    vec3(0.0, d.y, 0.0).unit()
                } else {
                    vec3(0.0, 0.0, d.z).unit()
                }
            }
        }
    }
}

// The hierarchy

impl<'a> Hierarchy<'a> {
    /// Splits the bodies in half along the axis on which they spread furthest.
    fn build(bodies: &mut [&'a Body]) -> Self {
        if let [only] = bodies {
            return Hierarchy::Leaf(only);
        }
        let all = bodies.iter().fold(bodies[0].bounds, |all, b| Bounds {
            low: all.low.lowest(b.bounds.low),
            high: all.high.highest(b.bounds.high),
        });
        let size = all.high - all.low;
        let axis = if size.x > size.y && size.x > size.z {
            0
        } else if size.y > size.z {
            1
        } else {
            2
        };
        bodies.sort_by(|a, b| a.bounds.low.along(axis).total_cmp(&b.bounds.low.along(axis)));
        let (left, right) = bodies.split_at_mut(bodies.len() / 2);
        Hierarchy::Branch(all, axis, Box::new(Self::build(left)), Box::new(Self::build(right)))
    }

    /// Replaces `best` with any nearer hit in the tree.
    fn nearest(&self, ray: &Ray, inverse: Vec3, best: &mut Option<Hit<'a>>) {
        let limit = best.as_ref().map_or(FAR, |hit| hit.distance);
        match self {
            Hierarchy::Leaf(body) => {
                let distance = body.shape.distance(ray, inverse);
                if distance < limit {
                    *best =
                        Some(Hit { distance, normal: body.shape.normal(ray.at(distance)), material: &body.material });
                }
            }
            Hierarchy::Branch(bounds, axis, left, right) => {
                let (enter, leave) = bounds.crossing(ray.origin, inverse);
                if enter > leave || leave < NEAR || enter > limit {
                    return;
                }
                let (first, second) = if ray.direction.along(*axis) > 0.0 { (left, right) } else { (right, left) };
                first.nearest(ray, inverse, best);
                second.nearest(ray, inverse, best);
            }
        }
    }
}

// Light

/// Where a ray goes on from glass. `normal` faces the ray, and `ratio` is that of the refractive indices.
fn through_glass(direction: Vec3, normal: Vec3, ratio: f64, random: &mut Random) -> Vec3 {
    let cosine = -direction.dot(normal);
    let remainder = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    let grazing = 1.0 - cosine;
    let reflectance = 0.04 + 0.96 * grazing * grazing * grazing * grazing * grazing;
    if remainder < 0.0 || random.between(0.0, 1.0) < reflectance {
        return direction.reflect(normal);
    }
    direction * ratio + normal * (ratio * cosine - remainder.sqrt())
}

fn sky(direction: Vec3) -> Vec3 {
    let height = 0.5 * (direction.y + 1.0);
    vec3(1.0, 1.0, 1.0) * (1.0 - height) + vec3(0.5, 0.7, 1.0) * height
}

struct Tracer<'a> {
    scene: Hierarchy<'a>,
    random: Random,
    rays_traced: u64,
}

impl Tracer<'_> {
    fn radiance(&mut self, ray: &Ray, bounces: u32) -> Vec3 {
        if bounces == MAX_BOUNCES {
            return vec3(0.0, 0.0, 0.0);
        }
        self.rays_traced += 1;
        let mut best = None;
        self.scene.nearest(ray, ray.direction.reciprocal(), &mut best);
        let Some(hit) = best else { return sky(ray.direction) };
        let point = ray.at(hit.distance);
        let outside = ray.direction.dot(hit.normal) < 0.0;
        let normal = if outside { hit.normal } else { -hit.normal };
        let (tint, direction) = match *hit.material {
            Material::Matte(colour) => (colour, normal + self.random.direction()),
            Material::Checkered(even, odd) => {
                let colour = if (point.x as i64 + point.z as i64) % 2 == 0 { even } else { odd };
                (colour, normal + self.random.direction())
            }
            Material::Metal(colour, blur) => (colour, ray.direction.reflect(normal) + self.random.direction() * blur),
            Material::Glass(index) => {
                let ratio = if outside { 1.0 / index } else { index };
                (vec3(1.0, 1.0, 1.0), through_glass(ray.direction, normal, ratio, &mut self.random))
            }
            Material::Lamp(colour) => return colour,
        };
        tint.times(self.radiance(&Ray { origin: point, direction: direction.unit() }, bounces + 1))
    }

    fn render(&mut self, width: i64, height: i64, samples: i64) -> Vec<Vec3> {
        let eye = vec3(13.0, 9.0, 17.0);
        let forward = (-eye).unit();
        let right = forward.cross(vec3(0.0, 1.0, 0.0)).unit();
        let up = right.cross(forward);
        let colour_of = |pixel: i64| {
            let mut sum = vec3(0.0, 0.0, 0.0);
            for _ in 0..samples {
                let u = ((pixel % width - width / 2) as f64 + self.random.between(0.0, 1.0)) / width as f64;
                let v = ((height / 2 - pixel / width) as f64 + self.random.between(0.0, 1.0)) / width as f64;
                sum = sum + self.radiance(&Ray { origin: eye, direction: (forward + right * u + up * v).unit() }, 0);
            }
            sum * (1.0 / samples as f64)
        };
        (0..width * height).map(colour_of).collect()
    }
}

// The scene

fn random_material(random: &mut Random) -> Material {
    match random.between(0.0, 1.0) {
        kind if kind < 0.55 => Material::Matte(random.vec3(0.1, 0.9)),
        kind if kind < 0.8 => Material::Metal(random.vec3(0.5, 1.0), random.between(0.0, 0.4)),
        kind if kind < 0.95 => Material::Glass(random.between(1.3, 1.7)),
        _ => Material::Lamp(random.vec3(2.0, 6.0)),
    }
}

fn random_shape(reach: f64, random: &mut Random) -> Shape {
    let at = vec3(random.between(-reach, reach), random.between(0.3, 3.0), random.between(-reach, reach));
    match random.between(0.0, 1.0) {
        kind if kind < 0.4 => Shape::Sphere(at, random.between(0.2, 0.6)),
        kind if kind < 0.8 => Shape::Triangle(at, at + random.vec3(-1.2, 1.2), at + random.vec3(-1.2, 1.2)),
        _ => Shape::Box(Bounds { low: at, high: at + random.vec3(0.3, 0.9) }),
    }
}

fn make_body(shape: Shape, material: Material) -> Body {
    Body { bounds: shape.bounds(), shape, material }
}

/// Shapes scattered above a floor of tiles.
fn make_bodies(count: i64, random: &mut Random) -> Vec<Body> {
    let reach = ((count as f64).sqrt() / 8.0 + 1.0) as i64 * 4;
    let mut bodies: Vec<Body> =
        (0..count).map(|_| make_body(random_shape(reach as f64, random), random_material(random))).collect();
    for x in (-reach..reach).step_by(4) {
        for z in (-reach..reach).step_by(4) {
            let low = vec3(x as f64, -1.0, z as f64);
            let floor = Material::Checkered(vec3(0.8, 0.8, 0.8), vec3(0.2, 0.3, 0.1));
            bodies.push(make_body(Shape::Box(Bounds { low, high: low + vec3(4.0, 1.0, 4.0) }), floor));
        }
    }
    bodies
}

fn to_byte(light: f64) -> u64 {
    (255.0 * light.min(1.0).sqrt()) as u64
}

fn argument(position: usize) -> i64 {
    std::env::args().nth(position).and_then(|text| text.parse().ok()).expect("a number")
}

fn main() {
    let width = argument(2);
    let height = width * 3 / 4;
    let mut random = Random { seed: 1 };
    let bodies = make_bodies(argument(1), &mut random);
    let scene = Hierarchy::build(&mut bodies.iter().collect::<Vec<_>>());
    let mut tracer = Tracer { scene, random, rays_traced: 0 };
    let image = tracer.render(width, height, argument(3));
    let mut total = vec3(0.0, 0.0, 0.0);
    let mut checksum = 0;
    for &pixel in &image {
        total = total + pixel;
        for axis in 0..3 {
            checksum = (checksum * 31 + to_byte(pixel.along(axis))) % 1000000007;
        }
    }
    let mean = total * (1.0 / image.len() as f64);
    println!("{width} x {height} pixels, {} rays", tracer.rays_traced);
    println!("mean colour {:.6} {:.6} {:.6}", mean.x, mean.y, mean.z);
    println!("checksum {checksum}");
}
